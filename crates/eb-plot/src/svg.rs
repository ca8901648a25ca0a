//! Writes a scene as SVG.

use std::fmt::{Result, Write};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::Colour;
use crate::scene::{Anchor, DASHES, Ink, Point, Rectangle, Scene, Shape, Text};

pub(crate) fn render(scene: &Scene) -> String {
    let mut svg = String::new();
    document(&mut svg, scene).expect("writing to a string cannot fail");
    svg
}

fn document(svg: &mut String, Scene { width, height, groups }: &Scene) -> Result {
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif" stroke-linejoin="round">"#
    )?;
    writeln!(svg, r#"<rect width="{width}" height="{height}" fill="white"/>"#)?;
    for group in groups {
        match group.clip {
            Some(area) => {
                // Named after its geometry, so that figures inlined in one page cannot clip each other wrongly.
                let name = format!("area-{:.0}-{:.0}-{:.0}", area.left, area.top, area.right);
                writeln!(svg, r#"<clipPath id="{name}"><rect {}/></clipPath>"#, placed(area))?;
                writeln!(svg, r#"<g clip-path="url(#{name})">"#)?;
            }
            None => writeln!(svg, "<g>")?,
        }
        group.shapes.iter().try_for_each(|(shape, ink)| element(svg, shape, *ink))?;
        writeln!(svg, "</g>")?;
    }
    writeln!(svg, "</svg>")
}

fn placed(area: Rectangle) -> String {
    format!(
        r#"x="{:.2}" y="{:.2}" width="{:.2}" height="{:.2}""#,
        area.left,
        area.top,
        area.width(),
        area.height()
    )
}

fn path(svg: &mut String, points: &[Point]) -> Result {
    let command = |index| if index == 0 { 'M' } else { 'L' };
    points.iter().enumerate().try_for_each(|(index, [x, y])| write!(svg, "{}{x:.2} {y:.2}", command(index)))
}

fn element(
    svg: &mut String,
    shape: &Shape,
    Ink { colour: Colour(red, green, blue), opacity }: Ink,
) -> Result {
    let paint = |role| format!(r##"{role}="#{red:02x}{green:02x}{blue:02x}" {role}-opacity="{opacity:.2}""##);
    match shape {
        Shape::Stroke { paths, width, dashed } => {
            write!(svg, r#"<path fill="none" {} stroke-width="{width}" "#, paint("stroke"))?;
            if *dashed {
                write!(svg, r#"stroke-dasharray="{} {}" "#, DASHES[0], DASHES[1])?;
            }
            write!(svg, r#"d=""#)?;
            paths.iter().try_for_each(|points| path(svg, points))?;
            writeln!(svg, r#""/>"#)
        }
        Shape::Fill(points) if points.is_empty() => Ok(()),
        Shape::Fill(points) => {
            write!(svg, r#"<path {} d=""#, paint("fill"))?;
            path(svg, points)?;
            writeln!(svg, r#"Z"/>"#)
        }
        Shape::Dots { centres, radius } => {
            write!(svg, "<g {}>", paint("fill"))?;
            centres
                .iter()
                .try_for_each(|[x, y]| write!(svg, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}"/>"#))?;
            writeln!(svg, "</g>")
        }
        Shape::Image { area, pixels } => writeln!(
            svg,
            r#"<image {} opacity="{opacity:.2}" preserveAspectRatio="none" xlink:href="data:image/png;base64,{}"/>"#,
            placed(*area),
            BASE64_STANDARD.encode(crate::png::encode(pixels))
        ),
        Shape::Text(Text { text, at: [x, y], size, anchor, upright }) => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let turn = if *upright { " rotate(-90)" } else { "" };
            let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let place = format!(r#"transform="translate({x:.1} {y:.1}){turn}" text-anchor="{anchor}""#);
            writeln!(svg, r#"<text {place} font-size="{size}" {}>{text}</text>"#, paint("fill"))
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Axis, Figure, Layer, Panel, Scale};

    #[test]
    fn names_stay_text() {
        let layer = Layer::line(vec![0.0, 1.0], vec![0.0, 1.0]).labelled("a & b\u{0}");
        let svg = Figure::from(Panel::new(Axis::linear("<script>"), Axis::linear("y")).with(layer)).svg();
        assert!(svg.contains(">&lt;script&gt;<") && svg.contains(">a &amp; b <"));
    }

    #[test]
    fn extreme_values_leave_no_trace() {
        let extremes =
            [0.0, 1.0, -1.0, 5e-324, 1e-300, 1e18, 1e18 + 256.0, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY];
        for scale in [Scale::Linear, Scale::Log, Scale::Date] {
            for ends in extremes.iter().flat_map(|&one| extremes.map(|other| vec![one, other])) {
                let panel = Panel::new(Axis::new("x", scale), Axis::new("y", scale));
                let svg = Figure::from(panel.with(Layer::line(ends.clone(), ends.clone()))).svg();
                assert!(!svg.contains("NaN") && !svg.contains("inf"), "{scale:?} {ends:?}");
            }
        }
    }
}
