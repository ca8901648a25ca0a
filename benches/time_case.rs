//! Times one case of `options.py` through the crates, and prints the best time in seconds.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use eb_app::data::{Data, Labels, Roles, Store};
use eb_app::keywords::{self, Keywords};
use eb_app::{Progress, file};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    command: String,
    options: Keywords,
    /// Files of raw doubles, by the keyword of their column.
    #[serde(default)]
    columns: BTreeMap<String, PathBuf>,
    #[serde(default)]
    report: Keywords,
    /// The number of even points in [0, 1] at which to report the curve.
    at: Option<usize>,
    plot: Option<PathBuf>,
}

fn best_time<T>(run: impl Fn() -> eb_app::Result<T>) -> Result<f64> {
    let mut times = Vec::new();
    while times.len() < 50 && times.iter().sum::<f64>() < 0.5 {
        let start = Instant::now();
        std::hint::black_box(run()?);
        times.push(start.elapsed().as_secs_f64());
    }
    Ok(times.into_iter().fold(f64::INFINITY, f64::min))
}

fn time_fit(case: &Case) -> Result<f64> {
    let mut columns = BTreeMap::new();
    for (name, path) in &case.columns {
        let values = std::fs::read(path)?.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect();
        columns.insert(name.as_str(), values);
    }
    let column = |name| columns.get(name).map(Vec::as_slice);
    let weights = ["se", "weights", "counts"].into_iter().find(|name| columns.contains_key(name));
    let (gain, group) = (column("gain"), column("by"));
    let store = Store::Memory(Roles {
        x: column("x"),
        y: column("y"),
        weight: weights.and_then(column),
        gain,
        group,
    });
    let names: Option<Vec<String>> =
        group.and_then(<[f64]>::last).map(|&last| (0..=last as usize).map(|code| code.to_string()).collect());
    let data =
        Data { store, labels: Labels::default(), groups: names.as_deref(), progress: Progress::SILENT };

    let estimator = keywords::estimator(&case.command, case.options.clone(), weights, gain.is_some())?;
    let estimator = if case.plot.is_some() { estimator.for_picture() } else { estimator };
    let options = keywords::from_keywords(case.report.clone())?;
    let at: Option<Vec<f64>> = case.at.map(|count| eb_core::numeric::linspace(0.0, 1.0, count).collect());
    let render = case.plot.as_deref().map(file::renderer).transpose()?;
    best_time(|| {
        let fitted = estimator.fit(&data)?;
        let picture =
            render.map(|render| fitted.figure(Some(&data), &options, None).map(|figure| render(&figure)));
        Ok((fitted.report(&options, at.as_deref())?, picture.transpose()?))
    })
}

fn main() -> Result<()> {
    let case: Case = serde_json::from_str(&std::env::args().nth(1).context("give the case as JSON")?)?;
    let seconds = if case.columns.is_empty() {
        best_time(|| keywords::compute(&case.command, case.options.clone(), Progress::SILENT))
    } else {
        time_fit(&case)
    };
    println!("{}", seconds?);
    Ok(())
}
