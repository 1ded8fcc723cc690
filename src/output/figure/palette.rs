//! Semantic colors. CPU colors are warm and GPU colors are cool, which remain distinct with color blindness.

/// A semantic color, which each theme's `Palette` maps to RGB.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColorRole {
    Gpu(usize),
    Cpu(usize),
    Error,
    Success,
    Text,
    Muted,
    /// The low-contrast color of grid lines and inactive elements.
    Faint,
    Background,
    /// A level from 0 to 1 on a sequential color scale from light to dark.
    Heat(f32),
    Rgb([u8; 3]),
}

/// The colors of one theme, as `0xRRGGBB`.
pub struct Palette {
    gpu_colors: [u32; 6],
    cpu_colors: [u32; 6],
    error_color: u32,
    success_color: u32,
    text_color: u32,
    muted_color: u32,
    faint_color: u32,
    background_color: u32,
}

impl Palette {
    /// The palette for a light background.
    pub const LIGHT: Self = Self {
        gpu_colors: [0x1467c9, 0x00968a, 0x7a52d1, 0x12355f, 0x3aa5e0, 0x5d7a8c],
        cpu_colors: [0xe08600, 0xa8480b, 0xc4589a, 0x8a7200, 0xf0683c, 0x6e3b2a],
        error_color: 0xd91f3f,
        success_color: 0x16804a,
        text_color: 0x1b2029,
        muted_color: 0x626b7a,
        faint_color: 0xdde1e7,
        background_color: 0xffffff,
    };

    /// The palette for a dark background.
    pub const DARK: Self = Self {
        gpu_colors: [0x58a9ff, 0x35d0bd, 0xb09aff, 0xc5defa, 0x2f7fd6, 0x86a3b5],
        cpu_colors: [0xffc04d, 0xf0803c, 0xe890c4, 0xd9d27a, 0xffb49a, 0xb98a5e],
        error_color: 0xff5470,
        success_color: 0x56d08e,
        text_color: 0xe6e9ef,
        muted_color: 0x98a1b2,
        faint_color: 0x2c323d,
        background_color: 0x101318,
    };

    /// Returns the red, green and blue components of `color_role`.
    pub fn get_rgb(&self, color_role: ColorRole) -> [u8; 3] {
        let split_channels = |color: u32| [16, 8, 0].map(|shift| (color >> shift) as u8);
        split_channels(match color_role {
            ColorRole::Gpu(index) => self.gpu_colors[index % self.gpu_colors.len()],
            ColorRole::Cpu(index) => self.cpu_colors[index % self.cpu_colors.len()],
            ColorRole::Error => self.error_color,
            ColorRole::Success => self.success_color,
            ColorRole::Text => self.text_color,
            ColorRole::Muted => self.muted_color,
            ColorRole::Faint => self.faint_color,
            ColorRole::Background => self.background_color,
            ColorRole::Rgb(rgb) => return rgb,
            ColorRole::Heat(level) => {
                const STOPS: [u32; 4] = [0xc3eadf, 0x56b8c8, 0x2b73b8, 0x253a7a];
                let position = level.clamp(0.0, 1.0) * 2.999;
                let [from, to] = [0, 1].map(|step| split_channels(STOPS[position as usize + step]).map(f32::from));
                return std::array::from_fn(|i| (from[i] + (to[i] - from[i]) * position.fract()) as u8);
            }
        })
    }
}
