//! Draws curves with their bands as SVG or PNG.
