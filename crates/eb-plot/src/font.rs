//! The built-in font, DejaVu Sans.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

pub(crate) static FACE: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is valid"));

/// A letter's glyph, and its advance in the font's units.
pub(crate) fn glyph(letter: char) -> (GlyphId, f64) {
    let glyph = FACE.glyph_index(letter).unwrap_or_default();
    (glyph, f64::from(FACE.glyph_hor_advance(glyph).unwrap_or(0)))
}

pub(crate) fn width(text: &str, size: f64) -> f64 {
    text.chars().map(|letter| glyph(letter).1).sum::<f64>() * size / f64::from(FACE.units_per_em())
}

/// A user's text on one line, cut short with an ellipsis if it is wider than `room`.
pub(crate) fn fitted(text: &str, size: f64, room: f64) -> String {
    let mut fitted = String::new();
    let mut used = 0.0;
    for letter in text.chars() {
        // XML allows neither control characters nor these two.
        let letter =
            if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') { ' ' } else { letter };
        used += width(letter.encode_utf8(&mut [0; 4]), size);
        if used > room {
            fitted.pop();
            fitted.push('…');
            break;
        }
        fitted.push(letter);
    }
    fitted
}
