mod built_in;
mod installing;
mod loading;
mod shelf;
