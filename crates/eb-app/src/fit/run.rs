//! Fits an estimator to data.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::views::GroupViews;
use super::{Fit, Fitted, Groups, Model, Request, sequence};
use crate::data::{Data, Masks, Origins, Roles, Store, View, for_each_group};
use crate::options::{DenoiseOptions, Estimator, Settings};
use crate::{Error, Progress, Report, Result};

/// The stated limit on a sequence, which is held in memory with its results.
const LONGEST_SEQUENCE: usize = 100_000_000;

impl Estimator {
    /// Fits the data, each group apart if they have groups. An error names a row by its line or its index.
    pub fn fit(&self, data: &Data) -> Result<Fitted> {
        let Some(names) = data.groups else {
            let (masks, mut notes) = self.screen(data)?;
            let view = View { store: data.store, masks: &masks, progress: data.progress };
            let fit = self.fit_one(data, &view, &|rows| Ok(rows.to_vec()))?;
            notes.extend(sequence::gaps(&fit.model));
            return Ok(Fitted::One(Box::new(Fit { notes, ..fit })));
        };
        let mut fits = Vec::new();
        let groups = self.fit_groups(data, names, |batch| {
            fits.extend(batch);
            Ok(())
        })?;
        Ok(Fitted::Groups(Groups { fits, ..groups }))
    }

    /// The views of the fit, and the groups that could not be fitted, each with the reason. Unlike [`Self::fit`],
    /// it holds only a few groups' fits at a time.
    pub fn views(&self, data: &Data, request: Request) -> Result<(Report, Vec<(String, String)>)> {
        request.check(self.kind(), data.groups.map_or(1, <[String]>::len))?;
        let Some(names) = data.groups else { return Ok((self.fit(data)?.views(request)?, Vec::new())) };
        let mut views = GroupViews::new(request);
        let groups = self.fit_groups(data, names, |batch| views.add(&batch))?;
        Ok((views.finish(&groups), groups.failures))
    }

    /// The values that stand for "missing", and the warnings about the data.
    fn screen(&self, data: &Data) -> Result<(Masks, Vec<String>)> {
        let notes = if let Store::Table(table, _) = data.store { table.notes() } else { &[] };
        let (masks, sentinels) = if self.keep_sentinels { Default::default() } else { data.sentinels()? };
        Ok((masks, [notes, &sentinels].concat()))
    }

    /// Hands the fits to `take`, in order and a batch at a time, and returns all else.
    fn fit_groups(
        &self,
        data: &Data,
        names: &[String],
        mut take: impl FnMut(Vec<(String, Fit)>) -> Result<()>,
    ) -> Result<Groups> {
        if names.is_empty() {
            return Err(Error::data("no row has a group: the column of --by holds only missing values"));
        }
        let (masks, notes) = self.screen(data)?;
        let done = AtomicU64::new(0);
        let stops = |_: &str, _, _| {
            data.progress.update("fitting groups", done.load(Relaxed), names.len() as u64).is_ok()
        };
        let fit = |group: usize, store: Store, origins: Origins| {
            let outcome =
                self.fit_one(data, &View { store, masks: &masks, progress: Progress::new(&stops) }, origins);
            done.fetch_add(1, Relaxed);
            (names[group].clone(), outcome)
        };
        let mut failures = Vec::new();
        let ungrouped = for_each_group(&data.store, names.len(), fit, |outcomes| {
            let mut fits = Vec::new();
            for (name, outcome) in outcomes {
                match outcome {
                    Err(Error::Data(reason)) => failures.push((name, reason)),
                    outcome => fits.push((name, outcome?)),
                }
            }
            take(fits)
        })?;
        Ok(Groups {
            fits: Vec::new(),
            failures,
            kind: self.kind(),
            labels: data.labels.clone(),
            ungrouped,
            notes,
        })
    }

    fn fit_one(&self, data: &Data, view: &View, origins: Origins) -> Result<Fit> {
        let places = |rows: &[u64]| -> Result<Vec<u64>> {
            Ok(origins(rows)?.into_iter().map(|row| data.store.place(row)).collect())
        };
        let has_lines = data.store.has_lines();
        let model = match &self.settings {
            Settings::Regression(model) => model.fit_rows(view).map(|fit| Model::Regression(Box::new(fit))),
            Settings::Density(model) => model.fit_rows(view).map(|fit| Model::Density(Box::new(fit))),
            Settings::Sequence(options) => denoise(options, view),
        };
        let model = match model {
            Err(Error::Row { row, reason }) => {
                return Err(Error::data(format!(
                    "{} {}: {reason}",
                    if has_lines { "line" } else { "index" },
                    places(&[row])?[0]
                )));
            }
            model => model?,
        };
        let outliers =
            if let Model::Regression(fit) = &model { places(&fit.findings().outliers)? } else { Vec::new() };
        let (labels, masks) = (data.labels.clone(), view.masks.clone());
        Ok(Fit { model, labels, period: self.period, masks, outliers, has_lines, notes: Vec::new() })
    }
}

fn denoise(options: &DenoiseOptions, view: &View) -> Result<Model> {
    let mut columns = Roles::<Vec<f64>>::default();
    view.store.scan(&mut |first, piece| {
        if first as usize + piece.y.map_or(0, <[f64]>::len) > LONGEST_SEQUENCE {
            return Err(Error::data(format!(
                "the sequence is longer than the limit of {LONGEST_SEQUENCE} values"
            )));
        }
        for (all, more) in
            [(&mut columns.y, piece.y), (&mut columns.weight, piece.weight), (&mut columns.gain, piece.gain)]
        {
            more.into_iter().for_each(|more| all.get_or_insert_default().extend_from_slice(more));
        }
        Ok(())
    })?;
    for (column, mask) in [&mut columns.y, &mut columns.weight]
        .into_iter()
        .zip(&view.masks[1..])
        .filter(|(_, mask)| !mask.is_empty())
    {
        column.iter_mut().flatten().filter(|value| mask.contains(value)).for_each(|value| *value = f64::NAN);
    }
    let values = columns.y.take().unwrap_or_default();
    let fit = options.model(columns.as_ref().map(Vec::as_slice))?.fit(values)?;
    Ok(Model::Sequence(Box::new(fit)))
}
