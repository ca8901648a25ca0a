//! Rasterises a scene.

use tiny_skia::{
    Color, ColorU8, FillRule, FilterQuality, LineJoin, Mask, Paint, Path, PathBuilder, Pixmap, PixmapPaint,
    Stroke, StrokeDash, Transform,
};

use crate::scene::{Anchor, DASHES, Ink, Point, Scene, Shape, Text};
use crate::{Colour, font};

/// Pixels to a unit of the scene: 300 to the inch, at the width of a journal's page.
const ZOOM: f32 = 2.0;

pub(crate) fn encode(pixels: &Pixmap) -> Vec<u8> {
    pixels.encode_png().expect("a pixmap is never empty, and memory takes any write")
}

/// Without the alpha channel and with light compression, which is several times as quick for a whole picture.
fn encode_opaque(pixels: &Pixmap) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixels.width(), pixels.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_filter(png::Filter::Up);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    let colours: Vec<[u8; 3]> =
        pixels.data().as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    encoder.write_header()?.write_image_data(colours.as_flattened())?;
    Ok(bytes)
}

/// One pixel a shade, the last row on top. `None` if there is no whole row.
pub(crate) fn shaded(shades: &[u8], columns: usize, Colour(red, green, blue): Colour) -> Option<Pixmap> {
    let mut pixels = Pixmap::new(columns as u32, shades.len().checked_div(columns)? as u32)?;
    for (pixel, &shade) in pixels.pixels_mut().iter_mut().zip(shades.chunks_exact(columns).rev().flatten()) {
        *pixel = ColorU8::from_rgba(red, green, blue, shade).premultiply();
    }
    Some(pixels)
}

pub(crate) fn render(scene: &Scene) -> Vec<u8> {
    let [width, height] = [scene.width, scene.height].map(|length| (length as f32 * ZOOM) as u32);
    let mut canvas = Pixmap::new(width, height).expect("a scene has a positive size");
    canvas.fill(Color::WHITE);
    for group in &scene.groups {
        let mask = group.clip.and_then(|area| {
            let mut mask = Mask::new(width, height)?;
            mask.fill_path(
                &polylines(&[area.corners()])?,
                FillRule::Winding,
                false,
                Transform::from_scale(ZOOM, ZOOM),
            );
            Some(mask)
        });
        for (shape, ink) in &group.shapes {
            draw(&mut canvas, shape, *ink, mask.as_ref());
        }
    }
    encode_opaque(&canvas).expect("a pixmap is never empty, and memory takes any write")
}

fn polylines(lines: &[impl AsRef<[Point]>]) -> Option<Path> {
    let mut path = PathBuilder::new();
    for (first, rest) in lines.iter().filter_map(|line| line.as_ref().split_first()) {
        path.move_to(first[0] as f32, first[1] as f32);
        rest.iter().for_each(|point| path.line_to(point[0] as f32, point[1] as f32));
    }
    path.finish()
}

fn draw(
    canvas: &mut Pixmap,
    shape: &Shape,
    Ink { colour: Colour(red, green, blue), opacity }: Ink,
    mask: Option<&Mask>,
) {
    let zoom = Transform::from_scale(ZOOM, ZOOM);
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0).round() as u8);
    let mut fill = |path: Option<Path>, transform| {
        path.into_iter().for_each(|path| canvas.fill_path(&path, &paint, FillRule::Winding, transform, mask));
    };
    match shape {
        Shape::Stroke { paths, width, dashed } => {
            let dash = StrokeDash::new(DASHES.to_vec(), 0.0).filter(|_| *dashed);
            let stroke =
                Stroke { width: *width as f32, dash, line_join: LineJoin::Round, ..Stroke::default() };
            fill(
                polylines(paths).and_then(|path| match &stroke.dash {
                    Some(dash) => path.dash(dash, ZOOM)?.stroke(&stroke, ZOOM),
                    None => path.stroke(&stroke, ZOOM),
                }),
                zoom,
            );
        }
        Shape::Fill(points) => fill(polylines(&[points]), zoom),
        Shape::Dots { centres, radius } => {
            centres.iter().for_each(|[x, y]| {
                fill(PathBuilder::from_circle(*x as f32, *y as f32, *radius as f32), zoom)
            });
        }
        Shape::Image { area, pixels } => {
            let [across, down] =
                [area.width() as f32 / pixels.width() as f32, area.height() as f32 / pixels.height() as f32];
            let place = zoom.pre_translate(area.left as f32, area.top as f32).pre_scale(across, down);
            let paint = PixmapPaint {
                opacity: opacity as f32,
                quality: FilterQuality::Bilinear,
                ..PixmapPaint::default()
            };
            canvas.draw_pixmap(0, 0, pixels.as_ref(), &paint, place, mask);
        }
        Shape::Text(Text { text, at: [x, y], size, anchor, upright }) => {
            let behind = font::width(text, *size)
                * match anchor {
                    Anchor::Start => 0.0,
                    Anchor::Middle => 0.5,
                    Anchor::End => 1.0,
                };
            let scale = *size as f32 / f32::from(font::FACE.units_per_em());
            let place =
                zoom.pre_translate(*x as f32, *y as f32).pre_rotate(if *upright { -90.0 } else { 0.0 });
            fill(outline(text), place.pre_translate(-behind as f32, 0.0).pre_scale(scale, -scale));
        }
    }
}

/// The letters of `text` in the font's units.
fn outline(text: &str) -> Option<Path> {
    let mut pen = Pen { path: PathBuilder::new(), x: 0.0 };
    for (glyph, advance) in text.chars().map(font::glyph) {
        font::FACE.outline_glyph(glyph, &mut pen);
        pen.x += advance as f32;
    }
    pen.path.finish()
}

struct Pen {
    path: PathBuilder,
    x: f32,
}

impl ttf_parser::OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.x + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.x + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.x + x1, y1, self.x + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(self.x + x1, y1, self.x + x2, y2, self.x + x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}

#[cfg(test)]
mod tests {
    use crate::{Axis, Colour, Figure, Layer, Panel};

    #[test]
    fn a_band_is_painted_where_its_values_are() {
        let band = Layer::band(vec![0.0, 1.0], vec![0.5, 0.5], vec![9.0, 9.0])
            .coloured(Colour(255, 0, 0))
            .faded(1.0);
        let panel = Panel::new(Axis::linear("x"), Axis::linear("y").within(0.0, 1.0)).with(band);
        let picture = tiny_skia::Pixmap::decode_png(&Figure::from(panel).png()).unwrap();
        let green_at = |share: f32| {
            picture.pixel(picture.width() / 2, (picture.height() as f32 * share) as u32).unwrap().green()
        };
        assert_eq!([green_at(0.01), green_at(0.25), green_at(0.62)], [255, 0, 255]);
    }
}
