use std::collections::HashSet;
use std::time::Duration;

use pawtrail_pets::{Look, Pet, RgbaImage, Tint};

fn whole_loop(look: Look, width: u32, height: u32) -> Vec<RgbaImage> {
    let pet = Pet::built_in();
    let (first, mut elapsed) = pet.frame(&[look], Duration::ZERO);
    let mut frames = vec![first];
    while let (frame, lasts) = pet.frame(&[look], elapsed)
        && frame != first
    {
        frames.push(frame);
        elapsed += lasts;
    }
    frames.into_iter().map(|frame| pet.draw(frame, Tint::None, width, height)).collect()
}

#[test]
fn in_a_terminal_every_look_moves_and_shares_no_picture_with_another() {
    let mut seen = HashSet::new();
    for look in Look::all() {
        let pictures: HashSet<_> = whole_loop(look, 24, 26).into_iter().collect();
        assert!(pictures.len() >= 3, "{look:?} hardly moves");
        for picture in pictures {
            assert!(picture.pixels().all(|pixel| [0, 255].contains(&pixel[3])), "{look:?} has soft edges");
            assert!(seen.insert(picture), "{look:?} repeats another look");
        }
    }
}

#[test]
fn no_frame_is_cut_off_by_its_window() {
    for look in Look::all() {
        for (number, picture) in whole_loop(look, 96, 104).iter().enumerate() {
            let is_edge = |x, y| x == 0 || y == 0 || x == 95 || y == 103;
            let is_cut =
                picture.enumerate_pixels().any(|(x, y, pixel)| is_edge(x, y) && pixel[3] > 200 && pixel[2] < 100);
            assert!(!is_cut, "frame {number} of {look:?}");
        }
    }
}

#[test]
fn any_size_is_drawn_as_asked() {
    let pet = Pet::built_in();
    let (frame, _) = pet.frame(&[], Duration::MAX);
    for size in [(0, 0), (1, 1), (24, 24), (300, 2), (2, 300)] {
        assert_eq!(pet.draw(frame, Tint::Sick, size.0, size.1).dimensions(), size);
    }
}
