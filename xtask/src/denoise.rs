//! The table of `docs/denoise.md`: the default prior's risk beside block James–Stein's.

use std::f64::consts::PI;

use anyhow::Result;
use eb_core::numeric::random;
use eb_models::white_noise::Denoise;

use crate::Item;
use crate::markdown::Table;

const LENGTH: u32 = 1000;
const REPLICATES: u64 = 40;

type Signal = fn(f64) -> f64;

const SIGNALS: [(&str, Signal); 7] = [
    ("a jump: sin(0.37πi)/i", |i| (0.37 * PI * i).sin() / i),
    ("a kink: cos(0.37πi)/i²", |i| (0.37 * PI * i).cos() / (i * i)),
    ("a bump: 0.2 cos(0.4πi) exp(−(i/25)²)", |i| {
        0.2 * (0.4 * PI * i).cos() * (-(i / 25.0).powi(2)).exp()
    }),
    ("twelve terms of 0.5", |i| if i <= 12.0 { 0.5 } else { 0.0 }),
    ("a level of 300, then 0.3 i^(−1.2)", |i| if i == 1.0 { 300.0 } else { 0.3 * i.powf(-1.2) }),
    ("a band: 0.1 sin(i²) exp(−((i − 40)/10)²)", |i| {
        0.1 * (i * i).sin() * (-((i - 40.0) / 10.0).powi(2)).exp()
    }),
    ("nothing", |_| 0.0),
];

pub fn item() -> Result<Item> {
    let mut table = Table::new("θᵢ | n = 10³ | 10⁵");
    for (name, signal) in SIGNALS {
        let truth: Vec<f64> = (1..=LENGTH).map(f64::from).map(signal).collect();
        let [small, large] = [1e3, 1e5].map(|n| risk_ratio(&truth, n).map(|ratio| format!("{ratio:.2}")));
        table.row([name.to_owned(), small?, large?]);
    }
    Ok(Item { path: "denoise.md", table: Some("risk"), text: table.text() })
}

fn risk_ratio(truth: &[f64], n: f64) -> Result<f64> {
    let loss = |estimate: Vec<f64>| estimate.iter().zip(truth).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    let (mut ours, mut theirs) = (0.0, 0.0);
    for replicate in 0..REPLICATES {
        let mut stream = random::stream(1, replicate);
        let values: Vec<f64> =
            truth.iter().map(|theta| theta + random::normal(&mut stream) / n.sqrt()).collect();
        ours += loss(Denoise::with_n(n).fit(values.as_slice())?.mean());
        theirs += loss(block_james_stein(values, n));
    }
    Ok(ours / theirs)
}

/// Positive-part shrinkage, on blocks that grow by half from a length of 4.
fn block_james_stein(mut values: Vec<f64>, n: f64) -> Vec<f64> {
    let (mut start, mut length) = (0, 4.0);
    while start < values.len() {
        let end = values.len().min(start + length as usize);
        let block = &mut values[start..end];
        let kept = 1.0 - block.len() as f64 / (n * block.iter().map(|x| x * x).sum::<f64>());
        block.iter_mut().for_each(|value| *value *= kept.max(0.0));
        (start, length) = (end, 1.5 * length);
    }
    values
}
