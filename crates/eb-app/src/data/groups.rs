//! Splits the rows by group, holding only a batch of groups in memory at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::{COPIED_ROWS, Piece, Roles, Store};
use crate::Result;

/// The rows gathered at a time, at most 100 MB. A larger group is picked out of the whole in every pass.
const BATCH_ROWS: usize = 3 << 20;
/// Enough that threads seldom wait for each other, and few enough that their fits take little memory.
const GROUPS_A_THREAD: usize = 64;

/// Maps the positions of rows within their group to those among all rows.
pub(crate) type Origins<'a> = &'a dyn Fn(&[u64]) -> Result<Vec<u64>>;

/// Calls `work` on each group's rows, on all threads, and hands the results to `take` in order, a batch at a time.
/// Returns the number of rows that belong to no group.
pub(crate) fn for_each_group<T: Send>(
    all: &Store,
    count: usize,
    work: impl Fn(usize, Store, Origins) -> T + Sync,
    mut take: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<u64> {
    let (mut sizes, mut ungrouped) = (vec![0; count], 0);
    all.scan(&mut |_, piece| {
        for code in piece.group.unwrap_or_default() {
            match sizes.get_mut(*code as usize).filter(|_| *code >= 0.0) {
                Some(size) => *size += 1,
                None => ungrouped += 1,
            }
        }
        Ok(())
    })?;
    let mut first = 0;
    while first < count {
        let totals = sizes[first..].iter().scan(0, |total, size| {
            *total += size;
            Some(*total)
        });
        let batch = first..first + totals.take_while(|&total| total <= BATCH_ROWS).count();
        if batch.is_empty() {
            let origins = |rows: &[u64]| origins_in_group(all, first as f64, rows);
            take(vec![work(first, Store::Group(all, first as f64), &origins)])?;
            first += 1;
            continue;
        }
        let one = |(group, gathered): (usize, &Gathered)| {
            let origins = |rows: &[u64]| Ok(rows.iter().map(|&row| gathered.origins[row as usize]).collect());
            work(group, Store::Memory(gathered.columns.as_ref().map(Vec::as_slice)), &origins)
        };
        for gathered in gather(all, batch, &sizes)?.chunks(GROUPS_A_THREAD * rayon::current_num_threads()) {
            take(
                (first..first + gathered.len())
                    .into_par_iter()
                    .zip(gathered)
                    .with_max_len(1)
                    .map(one)
                    .collect(),
            )?;
            first += gathered.len();
        }
    }
    Ok(ungrouped)
}

#[derive(Default)]
struct Gathered {
    columns: Roles<Vec<f64>>,
    origins: Vec<u64>,
}

fn gather(all: &Store, batch: Range<usize>, sizes: &[usize]) -> Result<Vec<Gathered>> {
    let mut groups: Vec<Gathered> = Vec::new();
    all.scan(&mut |first, piece| {
        if groups.is_empty() {
            let room = |&size: &usize| Gathered {
                columns: Piece { group: None, ..piece }.map(|_| Vec::with_capacity(size)),
                origins: Vec::with_capacity(size),
            };
            groups.extend(sizes[batch.clone()].iter().map(room));
        }
        for (row, &code) in piece.group.unwrap_or_default().iter().enumerate() {
            if code >= batch.start as f64 && code < batch.end as f64 {
                let Gathered { columns, origins } = &mut groups[code as usize - batch.start];
                for (to, from) in [
                    (&mut columns.x, piece.x),
                    (&mut columns.y, piece.y),
                    (&mut columns.weight, piece.weight),
                ] {
                    to.iter_mut().zip(from).for_each(|(to, from)| to.push(from[row]));
                }
                origins.push(first + row as u64);
            }
        }
        Ok(())
    })?;
    Ok(groups)
}

pub(super) fn scan_group(
    all: &Store,
    code: f64,
    visit: &mut dyn FnMut(u64, Piece) -> Result<()>,
) -> Result<()> {
    let mut done = 0;
    all.scan(&mut |_, piece| {
        for (chunk, codes) in piece.group.unwrap_or_default().chunks(COPIED_ROWS).enumerate() {
            let pick = |column: &[f64]| -> Vec<f64> {
                let rows = column[chunk * COPIED_ROWS..].iter().zip(codes);
                rows.filter(|(_, other)| **other == code).map(|(value, _)| *value).collect()
            };
            let columns = Piece { group: None, ..piece }.map(pick);
            let picked = columns.as_ref().map(Vec::as_slice);
            visit(done, picked)?;
            done += picked.rows() as u64;
        }
        Ok(())
    })
}

fn origins_in_group(all: &Store, code: f64, rows: &[u64]) -> Result<Vec<u64>> {
    let mut wanted: Vec<(u64, usize)> = rows.iter().copied().zip(0..).collect();
    wanted.sort_unstable_by(|a, b| b.cmp(a));
    let (mut origins, mut seen) = (vec![0; rows.len()], 0);
    if rows.is_empty() {
        return Ok(origins);
    }
    all.scan(&mut |first, piece| {
        for (origin, _) in (first..).zip(piece.group.unwrap_or_default()).filter(|(_, other)| **other == code)
        {
            while let Some((_, at)) = wanted.pop_if(|(row, _)| *row == seen) {
                origins[at] = origin;
            }
            seen += 1;
        }
        Ok(())
    })?;
    Ok(origins)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_too_large_to_gather_is_scanned_in_place() {
        let rows = BATCH_ROWS + 20;
        let x: Vec<f64> = (0..rows).map(|row| row as f64).collect();
        let mut codes = vec![1.0; rows];
        (codes[1], codes[2], codes[rows - 2]) = (0.0, f64::NAN, 2.0);
        let all = Store::Memory(Piece { x: Some(&x), group: Some(&codes), ..Piece::default() });
        let work = |_, store: Store, origins: Origins| {
            let mut values = Vec::new();
            store
                .scan(&mut |first, piece| {
                    assert_eq!(first, values.len() as u64);
                    values.extend(piece.x.unwrap());
                    Ok(())
                })
                .unwrap();
            let last = values.len() as u64 - 1;
            (values.len(), values[last as usize], origins(&[last]).unwrap()[0])
        };
        let mut found = Vec::new();
        let take = |batch| {
            found.extend(batch);
            Ok(())
        };
        let ungrouped = for_each_group(&all, 3, work, take).unwrap();
        let at = |size, row: usize| (size, row as f64, row as u64);
        assert_eq!((found, ungrouped), (vec![at(1, 1), at(rows - 3, rows - 1), at(1, rows - 2)], 1));
    }
}
