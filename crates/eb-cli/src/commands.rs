//! What each command does, from its files to its outputs.

use std::path::Path;

use eb_app::data::{Data, Labels, Roles, Store, Weights};
use eb_app::options::{Estimator, Kind};
use eb_app::{Error, Fitted, Progress, Report, Request, Result};

use crate::Console;
use crate::arguments::{Command, Fitting, Predict, Reporting};
use crate::input::{self, Dialect, Input, in_file, is_standard};
use crate::output::Sinks;

/// Groups beyond this many that could not be fitted are named in the JSON only.
const SHOWN_FAILURES: usize = 20;

pub(crate) fn run(command: &Command, console: &mut Console) -> Result<()> {
    match command {
        Command::Regress(arguments) => {
            let weight = arguments.se.as_ref().or(arguments.weights.as_ref());
            let weights = weight
                .map(|_| if arguments.se.is_some() { Weights::StandardErrors } else { Weights::Relative });
            let keys = Roles {
                x: arguments.x.as_ref(),
                y: arguments.y.as_ref(),
                weight,
                gain: None,
                group: arguments.by.as_ref(),
            };
            fit(&arguments.file, keys, arguments.options.estimator(weights)?, &arguments.fitting, console)
        }
        Command::Density(arguments) => {
            let weight = arguments.counts.as_ref().or(arguments.weights.as_ref());
            let weights =
                weight.map(|_| if arguments.counts.is_some() { Weights::Counts } else { Weights::Relative });
            let keys =
                Roles { x: arguments.x.as_ref(), weight, group: arguments.by.as_ref(), ..Roles::default() };
            fit(&arguments.file, keys, arguments.options.estimator(weights)?, &arguments.fitting, console)
        }
        Command::Denoise(arguments) => {
            let keys = Roles {
                y: arguments.y.as_ref(),
                weight: arguments.se.as_ref(),
                gain: arguments.gain.as_ref(),
                ..Roles::default()
            };
            let estimator = arguments.options.estimator(keys.weight.is_some(), keys.gain.is_some())?;
            fit(&arguments.file, keys, estimator, &arguments.fitting, console)
        }
        Command::Predict(arguments) => predict(arguments, console),
        Command::Theory(command) => command.run(console),
        Command::Simulate(command) => crate::theory::simulate(command, console),
    }
}

/// Checks all that can be checked before any file is read.
fn prepare<'a>(file: &Path, reporting: &'a Reporting, save: Option<&Path>) -> Result<Sinks<'a>> {
    let at = reporting.at.as_deref();
    if is_standard(file) && at.is_some_and(is_standard) {
        return Err(Error::setting("at", "standard input is already taken; give a file"));
    }
    reporting.outputs.open(save, &[Some(file), at].into_iter().flatten().collect::<Vec<_>>())
}

fn fit(
    file: &Path,
    keys: Roles<&String>,
    estimator: Estimator,
    fitting: &Fitting,
    console: &mut Console,
) -> Result<()> {
    let Fitting { reporting, save, dialect } = fitting;
    let kind = estimator.kind();
    reporting.options.check(kind, reporting.at.is_some())?;
    let mut sinks = prepare(file, reporting, save.as_deref())?;

    let input = Input::open(file, &dialect.with_two_words(estimator.is_binary()), console)?;
    let columns = input.choose(keys, [kind != Kind::Sequence, kind != Kind::Density])?;
    let (table, roles, labels) = input.read(columns)?;
    if keys.x.or(keys.y).is_none() && labels.x.eq_ignore_ascii_case("y") && labels.y.eq_ignore_ascii_case("x")
    {
        console.tell(
            "warning: the first column is taken as x, though it is called y; for the reverse, pass --x 2",
        );
    }
    let at = points(reporting, &dialect.spelling(), &labels, console)?;

    let listener = console.bar.listener();
    let groups = roles.group.map(|_| table.groups());
    let data =
        Data { store: Store::Table(&table, roles), labels, groups, progress: Progress::new(&listener) };
    let (at, is_drawn) = (at.as_deref(), reporting.outputs.plot.is_some());
    let in_this_file = |error| if let Error::Data(reason) = error { in_file(file, reason) } else { error };
    let (report, failures) = if is_drawn || sinks.fit.is_some() {
        let estimator = if is_drawn && groups.is_none() { estimator.for_picture() } else { estimator };
        let fitted = estimator.fit(&data).map_err(in_this_file)?;
        let report = report(&fitted, Some(&data), reporting, at)?;
        if let Some(file) = sinks.fit.take() {
            let bytes = fitted.to_bytes()?;
            file.write(|output| output.write_all(&bytes))?;
        }
        (report, fitted.failures().to_vec())
    } else {
        estimator.views(&data, request(reporting, at)).map_err(in_this_file)?
    };
    sinks.deliver(&report, console)?;

    for (group, reason) in failures.iter().take(SHOWN_FAILURES) {
        console.tell(&format!("error: group {group:?}: {reason}"));
    }
    match failures.len() {
        0 => Ok(()),
        count => Err(Error::data(format!("{count} of {} groups could not be fitted", table.groups().len()))),
    }
}

fn predict(Predict { fit, reporting, dialect }: &Predict, console: &mut Console) -> Result<()> {
    if reporting.at.is_none() {
        dialect.refuse("describes the file of --at, and none is given")?;
    }
    let sinks = prepare(fit, reporting, None)?;
    let fitted = Fitted::read(input::open(fit, console)?.0).map_err(|error| in_file(fit, error))?;
    reporting.options.check(fitted.kind(), reporting.at.is_some())?;
    let at = points(reporting, dialect, fitted.labels(), console)?;
    sinks.deliver(&report(&fitted, None, reporting, at.as_deref())?, console)
}

/// The points of `--at`.
fn points(
    reporting: &Reporting,
    dialect: &Dialect,
    labels: &Labels,
    console: &mut Console,
) -> Result<Option<Vec<f64>>> {
    let Some(path) = &reporting.at else { return Ok(None) };
    match Input::open(path, dialect, console)?.list("at", &labels.x)? {
        (_, false) if labels.dates => Err(in_file(path, "x holds dates, but these points are numbers")),
        (_, true) if !labels.dates => Err(in_file(path, "x holds numbers, but these points are dates")),
        (points, _) => Ok(Some(points)),
    }
}

fn request<'a>(Reporting { options, outputs, .. }: &'a Reporting, at: Option<&'a [f64]>) -> Request<'a> {
    let summary = !outputs.json && !outputs.prints_table();
    Request { options, at, table: outputs.json || outputs.out.is_some(), summary }
}

/// The views that are asked for, with the picture.
fn report(fitted: &Fitted, data: Option<&Data>, reporting: &Reporting, at: Option<&[f64]>) -> Result<Report> {
    let report = fitted.views(request(reporting, at))?;
    let figure = reporting.outputs.plot.as_ref().map(|_| fitted.figure(data, &reporting.options, at));
    Ok(Report { figure: figure.transpose()?, ..report })
}
