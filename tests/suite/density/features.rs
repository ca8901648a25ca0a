//! Bounds, rounding, atoms, poles, gaps, tails and periods, all under default settings.

use std::f64::consts::{PI, TAU};

use super::*;

#[test]
fn bounds_hold_all_the_mass_and_leave_no_dip() {
    let mut x = sample(1000, 1, exponential);
    x[0] = 0.0;
    let fit = Density::new().min(0.0).fit(&x).unwrap();
    assert_eq!((pdf(&fit, -1e-9), cdf(&fit, 0.0)), (0.0, 0.0));
    assert_near(pdf(&fit, 0.0), 1.0, 0.15);

    let fit = Density::new().min(0.0).max(1.0).fit(&sample(1000, 2, random::uniform)).unwrap();
    assert!(largest_gap(&fit.pdf(&grid(0.0, 1.0)).unwrap(), &[1.0; 401]) < 0.2);
    assert_eq!(fit.logpdf(&[-0.1, 1.1]).unwrap(), [f64::NEG_INFINITY; 2]);
    assert_eq!(fit.quantile(&[0.0, 1.0]).unwrap(), [0.0, 1.0]);
    assert_eq!(fit.curve(&[1.1]).unwrap().band(0.95).unwrap().upper, [0.0]);
}

#[test]
fn a_cliff_is_found_and_a_smooth_fall_is_not_taken_for_one() {
    let cliff = fit(&sample(2000, 1, exponential));
    let [Some(edge), None] = cliff.findings().edges else { panic!("{:?}", cliff.findings()) };
    assert_near(edge, 0.0, 0.005);
    assert!(pdf(&cliff, 0.01) > 0.88 && pdf(&cliff, -0.01) < 0.01);

    // The second least of six uniforms is beta(2, 5), whose density peaks at 2.46.
    let beta = |stream: &mut Stream| {
        let mut six = [(); 6].map(|()| random::uniform(stream));
        six.sort_by(f64::total_cmp);
        six[1]
    };
    let mut excess = 0.0;
    for seed in 0..20 {
        let fit = fit(&sample(1000, seed, beta));
        assert_eq!(fit.findings().edges, [None; 2]);
        excess += (pdf(&fit, fit.range().0) - 30.0 * fit.range().0) / 20.0;
    }
    assert_near(excess, 0.0, 0.15);
}

#[test]
fn a_pole_is_followed_with_or_without_its_bound() {
    for (count, model) in [(2000, Density::new()), (2000, Density::new().min(0.0)), (200_000, Density::new())]
    {
        let fit = model.fit(&sample(count, 3, |stream| random::normal(stream).powi(2))).unwrap();
        assert_near(fit.findings().poles[0].unwrap(), 0.0, 1e-4);
        for x in [1e-4_f64, 1e-2, 1.0] {
            assert_near(pdf(&fit, x) * x.sqrt() / normal::pdf(x.sqrt()), 1.0, 12.0 / (count as f64).sqrt());
        }
    }
}

#[test]
fn rounding_leaves_no_comb() {
    for (count, sd) in [(1000, 3.0), (100_000, 3.0), (300_000, 700.0)] {
        let fit = fit(&sample(count, 4, |stream| (sd * random::normal(stream)).round()));
        assert_near(fit.findings().rounding.unwrap(), 1.0, 1e-9);
        assert_eq!((modes(&fit, &grid(-3.0 * sd, 3.0 * sd)), fit.atoms().len()), (1, 0));
        assert!(
            sd * squared_error(&fit, &grid(-4.0 * sd, 4.0 * sd), |x| normal::pdf(x / sd) / sd)
                < 3.0 / count as f64
        );
    }
}

#[test]
fn coarse_rounding_is_undone() {
    // Spreading each count over its cell would give a peak of 0.52.
    let fit = fit(&sample(100_000, 5, |stream| (0.7 * random::normal(stream)).round()));
    assert_near(pdf(&fit, 0.0), normal::pdf(0.0) / 0.7, 0.015);
}

#[test]
fn heaps_converted_units_and_irregular_ties_leave_no_comb() {
    let heaped = |stream: &mut Stream| {
        let digits = if random::uniform(stream) < 0.7 { 1.0 } else { 10.0 };
        (4.0 * random::normal(stream) * digits).round() / digits
    };
    let celsius = |stream: &mut Stream| ((7.2 * random::normal(stream)).round() / 0.18).round() / 10.0;
    let logs =
        |stream: &mut Stream| 16.0 * (40.0 * (0.25 * random::normal(stream)).exp()).round().ln() - 59.02;
    for x in [sample(5000, 6, heaped), sample(5000, 6, celsius), sample(5000, 6, logs)] {
        let fit = fit(&x);
        assert_eq!((modes(&fit, &grid(-10.0, 10.0)), fit.atoms().len()), (1, 0));
        assert_near(pdf(&fit, 0.0), 0.1, 0.006);
    }
}

#[test]
fn a_point_mass_is_an_atom() {
    for count in [200, 20_000] {
        let x = [vec![0.0; 4 * count], sample(count, 7, exponential)].concat();
        let fit = fit(&x);
        let [atom] = fit.atoms() else { panic!("{:?}", fit.atoms()) };
        assert_eq!((atom.value, atom.share), (0.0, 0.8));
        assert_near(cdf(&fit, 0.0) - cdf(&fit, -1e-12), 0.8, 1e-6);
        assert_near(cdf(&fit, 1.0), 1.0 - 0.2 / 1_f64.exp(), 0.02);
        assert_near(pdf(&fit, 1.0), 0.2 / 1_f64.exp(), 0.02);
        assert_eq!(fit.quantile(&[0.1, 0.7]).unwrap(), [0.0; 2]);
    }
}

#[test]
fn atoms_are_found_amid_continuous_and_rounded_values() {
    let x = [sample(100_000, 8, random::normal), vec![0.3; 500], vec![-1.0; 300]].concat();
    assert_eq!(fit(&x).atoms().iter().map(|atom| atom.value).collect::<Vec<_>>(), [-1.0, 0.3]);
    let x = [sample(2000, 8, |stream| (5.0 * random::normal(stream)).round()), vec![2.0; 2000]].concat();
    let fit = fit(&x);
    assert_eq!((fit.atoms()[0].value, modes(&fit, &grid(-12.0, 12.0))), (2.0, 1));
    assert_near(fit.atoms()[0].share, 0.5, 0.01);
}

#[test]
fn heavy_tails_leave_the_centre_resolved() {
    for count in [1000, 300_000] {
        let fit = fit(&sample(count, 9, cauchy));
        let slack = 3.0 / (count as f64).sqrt();
        assert_near(pdf(&fit, 0.0), 1.0 / PI, slack);
        assert_near(cdf(&fit, 30.0), 0.5 + 30_f64.atan() / PI, 0.1 * slack);
        assert!(cdf(&fit, 1e30) > 1.0 - 1e-9 && fit.plot_range().1 < 30.0);
    }
}

#[test]
fn a_wild_value_is_named_and_changes_nothing_else() {
    for (count, wild) in [(1000, 1e6), (1000, -1e100), (50_000, 1e6)] {
        let mut x = sample(count, 10, random::normal);
        x.push(wild);
        let fit = fit(&x);
        assert_eq!(fit.findings().strays, [wild]);
        assert!(squared_error(&fit, &grid(-5.0, 5.0), normal::pdf) < 2.0 / count as f64);
        assert!(fit.logpdf(&[wild]).unwrap()[0] > -wild.abs().ln() - 15.0 && fit.plot_range().1 < 6.0);
    }
}

#[test]
fn clusters_far_apart_are_each_resolved() {
    let mut x = sample(3000, 11, random::normal);
    x[1000..2000].iter_mut().for_each(|x| *x = 1e3 + 0.01 * *x);
    x[2000..].iter_mut().for_each(|x| *x = 1e9 + 10.0 * *x);
    let fit = fit(&x);
    assert_eq!(fit.findings().clusters, 3);
    for (centre, sd) in [(0.0, 1.0), (1e3, 0.01), (1e9, 10.0)] {
        assert_near(3.0 * sd * pdf(&fit, centre), normal::pdf(0.0), 0.04);
    }
    assert_near(cdf(&fit, 500.0), 1.0 / 3.0, 1e-9);
}

#[test]
fn the_functions_of_a_fit_agree() {
    for draw in [two_modes, exponential, cauchy] {
        let fit = fit(&sample(1000, 12, draw));
        let at = grid(0.1, 2.5);
        let (density, below) = (fit.pdf(&at).unwrap(), fit.cdf(&at).unwrap());
        let area = (density.iter().sum::<f64>() - 0.5 * (density[0] + density[400])) * (at[1] - at[0]);
        assert_near(area, below[400] - below[0], 1e-4);
        assert!(largest_gap(&fit.quantile(&below).unwrap(), &at) < 1e-9);
        let logs: Vec<f64> = density.iter().map(|f| f.ln()).collect();
        assert!(largest_gap(&fit.logpdf(&at).unwrap(), &logs) < 1e-12);

        let far = fit.logpdf(&[1e5, 1e20, f64::MAX, f64::MIN]).unwrap();
        assert!(far.iter().all(|log| log.is_finite()) && far[0] > far[1] && far[1] > far[2], "{far:?}");
        let (whole, part) = (fit.curve(&at).unwrap(), fit.curve(&at[77..78]).unwrap());
        assert_near(part.band(0.9).unwrap().upper[0], whole.band(0.9).unwrap().upper[77], 1e-12);

        let new = fit.sample(20_000, 1).unwrap();
        assert_near(new.iter().filter(|&&x| x <= at[200]).count() as f64 / 20_000.0, below[200], 0.012);
        assert!(fit.draws(&[0.1, 6.0], 100, 1).unwrap().concat().iter().all(|&f| f > 0.0));
        let draws: Vec<f64> = fit.draws(&at[200..201], 1000, 1).unwrap().concat();
        let spread = (draws.iter().map(|f| (f - density[200]).powi(2)).sum::<f64>() / 1000.0).sqrt();
        assert!((0.6..1.1).contains(&(spread / whole.sd[200])), "{spread} against {}", whole.sd[200]);
    }
}

#[test]
fn angles_join_up() {
    for (count, step) in [(1000, 1e-7), (1000, 10.0), (50_000, 1e-7)] {
        let x = sample(count, 13, |stream| {
            ((30.0 * random::normal(stream) / step).round() * step).rem_euclid(360.0)
        });
        let model = Density::new().period(360.0);
        let fit = model.fit(&x).unwrap();
        assert_eq!(fit.range(), (0.0, 360.0));
        let [before, left, right, after] = fit.pdf(&[358.0, 360.0 - 1e-9, 1e-9, 2.0]).unwrap()[..] else {
            panic!()
        };
        assert_near(left, right, 1e-9);
        assert_near(left - before, after - right, 1e-4);
        assert_near(right, 1.0 / (30.0 * TAU.sqrt()), 1e-3);
        assert_near(cdf(&fit, 360.0), 1.0, 1e-9);
        assert_near(fit.quantile(&[cdf(&fit, 340.0)]).unwrap()[0], 340.0, 1e-6);

        let turned: Vec<f64> = x.iter().zip(0..).map(|(x, i)| x + 360.0 * f64::from(i % 5 - 2)).collect();
        let (at, later) = (grid(0.0, 360.0), grid(720.0, 1080.0));
        assert!(
            largest_gap(&model.fit(&turned).unwrap().pdf(&later).unwrap(), &fit.pdf(&at).unwrap()) < 1e-6
        );
    }
}

#[test]
fn the_histogram_is_on_the_scale_of_the_density() {
    for step in [1e-9, 0.25] {
        let fit = fit(&sample(20_000, 14, |stream| (random::normal(stream) / step).round() * step));
        let (edges, heights) = fit.histogram();
        let middles: Vec<f64> = edges.windows(2).map(|bar| normal::pdf(0.5 * (bar[0] + bar[1]))).collect();
        assert!(largest_gap(&heights, &middles) < 0.06);
    }
}

/// A Metropolis chain repeats each value until a move is accepted.
#[test]
fn copies_are_not_taken_for_detail() {
    for (distinct, acceptance) in [(600, 0.5), (600, 0.2), (40_000, 0.3)] {
        let (values, stream) = (sample(distinct, 5, two_modes), &mut random::stream(6, 0));
        let mut copies = || 1 + (random::uniform(stream).ln() / f64::ln(1.0 - acceptance)) as usize;
        let chain: Vec<f64> = values.iter().flat_map(|&value| vec![value; copies()]).collect();
        let (found, at) = (fit(&chain), grid(-3.0, 3.0));
        // The effective size (Σc)²/Σc² of geometric counts.
        let expected = distinct as f64 / (2.0 - acceptance);
        assert!((found.size() / expected - 1.0).abs() < 0.2, "{distinct} {acceptance}: {}", found.size());
        assert!(found.warnings()[0].contains("copies") && found.atoms().is_empty());
        assert_eq!(modes(&found, &at), 2);
        assert!(squared_error(&found, &at, two_modes_pdf) < 3.0 / expected);
    }
}

#[test]
fn rounding_is_not_taken_for_copies() {
    for count in [300, 5000, 200_000] {
        for step in [0.3, 0.03, 0.003, 1e-4] {
            let rounded = sample(count, 7, |stream| (two_modes(stream) / step).round() * step);
            let bent: Vec<f64> = rounded.iter().map(|x| (x + 5.0).ln()).collect();
            for (kind, values) in [("even", rounded), ("bent", bent)] {
                let size = fit(&values).size();
                assert!(size > 0.7 * count as f64, "{count} {step} {kind}: {size}");
            }
        }
    }
}
