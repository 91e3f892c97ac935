//! Colours, as `0xRRGGBBAA`.

pub type Colour = u32;

pub const INK: Colour = 0x38201CFF;
pub const WHITE: Colour = 0xFFFFFFFF;
pub const PAPER: Colour = 0xF3F0E8FF;
pub const GLASS: Colour = 0xD3F0FAFF;
pub const STEEL: Colour = 0xB9C4D6FF;
pub const SLATE: Colour = 0x71809CFF;
pub const WOOD: Colour = 0xC9975BFF;
pub const RED: Colour = 0xEE4651FF;
pub const PINK: Colour = 0xFF9AA2FF;
pub const YELLOW: Colour = 0xFFD23FFF;
pub const GREEN: Colour = 0x45C472FF;
pub const SKY: Colour = 0x7FD0FFFF;
pub const BLUE: Colour = 0x3F8CEAFF;
pub const VIOLET: Colour = 0x9B72EEFF;

#[derive(Clone, Copy)]
pub struct Coat {
    pub fur: Colour,
    pub stripe: Colour,
    pub mask: Colour,
    pub socks: Colour,
}

pub const ALIVE: Coat = Coat { fur: 0xF2853AFF, stripe: 0xC9562AFF, mask: 0xFFEDD2FF, socks: 0x7A4434FF };
pub const FLUSHED: Coat = Coat { fur: 0xF2623AFF, stripe: 0xC93A2AFF, ..ALIVE };
pub const SPECTRAL: Coat = Coat { fur: 0xC3D6F5FF, stripe: 0x9FB6E6FF, mask: 0xF4F8FFFF, socks: 0x93A7D9FF };
