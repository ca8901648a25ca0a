//! Draws curves with their bands as SVG or PNG.
//!
//! A [`Figure`] is plain data, so another program can draw it too. It is laid out once into paths and texts,
//! which both formats then share. The font is built in: the picture is the same on every machine.
//!
//! ```
//! use eb_plot::{Axis, Colour, Figure, Layer, Panel};
//!
//! let n = vec![1e2, 1e4, 1e6];
//! let error = vec![0.2, 0.05, 0.01];
//! let panel = Panel::new(Axis::log("n"), Axis::log("error"))
//!     .with(Layer::line(n.clone(), error.clone()).labelled("simulated"))
//!     .with(Layer::points(n, error).coloured(Colour::series(0)));
//! assert!(Figure::from(panel).svg().contains("simulated"));
//! ```

mod figure;
mod font;
mod layout;
mod marks;
mod png;
mod scene;
mod svg;
mod ticks;

pub use figure::{Axis, Colour, Figure, Layer, Mark, Panel, Scale};
