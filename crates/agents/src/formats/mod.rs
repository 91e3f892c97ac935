//! A module for each format, with the registry entries of the agents that write it.

mod aider;
mod amp;
mod antigravity;
mod augment;
mod buddy;
mod catpaw;
mod claude;
mod cline;
mod codebuff;
mod codex;
mod commandcode;
mod continue_dev;
mod copilot;
mod cortex;
mod crush;
pub(crate) mod cursor;
mod devin;
mod droid;
mod dsh;
mod fx;
mod gemini;
mod goose;
mod grok;
mod hermes;
mod hindsight;
mod iflow;
mod jcode;
mod junie;
mod kimi;
mod kiro;
mod lmstudio;
mod mcode;
mod mistral_vibe;
mod mux;
mod octofriend;
mod opencode;
mod openhands;
mod pi;
mod qwen;
mod reasonix;
mod tokscale;
mod trae;
mod unsloth;
mod vscode_chat;
mod warp;
mod zed;

use crate::Agent;

pub static AGENTS: &[Agent] = &[
    aider::AIDER,
    amp::AMP,
    antigravity::ANTIGRAVITY,
    antigravity::ANTIGRAVITY_CLI,
    augment::AUGMENT,
    codex::AUGURE,
    hermes::AUGURE_DESKTOP,
    catpaw::CATPAW,
    claude::CHERRY_STUDIO,
    claude::CLAUDE,
    cline::CLINE,
    buddy::CODEBUDDY,
    codebuff::CODEBUFF,
    codex::CODEX,
    commandcode::COMMAND_CODE,
    continue_dev::CONTINUE,
    copilot::COPILOT,
    vscode_chat::COPILOT_VSCODE,
    cortex::CORTEX,
    crush::CRUSH,
    cursor::CURSOR,
    devin::DEVIN,
    droid::DROID,
    dsh::DSH,
    codex::EVERY_CODE,
    codebuff::FREEBUFF,
    fx::FX,
    gemini::GEMINI,
    pi::GJC,
    goose::GOOSE,
    grok::GROK,
    hermes::HERMES,
    hindsight::HINDSIGHT,
    cline::IBM_BOB,
    opencode::ICODEMATE,
    iflow::IFLOW,
    jcode::JCODE,
    junie::JUNIE,
    opencode::KILO,
    cline::KILOCODE,
    pi::KIMCHI,
    kimi::KIMI,
    kiro::KIRO,
    lmstudio::LMSTUDIO,
    mcode::MCODE,
    opencode::MIMO,
    mistral_vibe::MISTRAL_VIBE,
    mux::MUX,
    octofriend::OCTOFRIEND,
    pi::OMO,
    pi::OMP,
    claude::OPENCLAUDE,
    pi::openclaw::OPENCLAW,
    opencode::OPENCODE,
    openhands::OPENHANDS,
    pi::PI,
    vscode_chat::POSITRON,
    pi::PRIME_AGENT,
    pi::openclaw::QCLAW,
    qwen::QWEN,
    reasonix::REASONIX,
    cline::ROO,
    pi::SENPI,
    pi::STEPCODE,
    trae::TRAE,
    codex::TRAEX,
    unsloth::UNSLOTH,
    warp::WARP,
    buddy::WORKBUDDY,
    opencode::zcode::ZCODE,
    zed::ZED,
];
