//! Which pairs are worth asking: those that most sharpen the differences among the likely winners.

use crate::matrix::{Matrix, add_scaled, dot};
use crate::model::{Model, QueryFit};
use crate::shortlist::Shortlist;
use crate::{Pair, Rng};

/// Each query weighs a draw of its own of this many likely winners, so together they cover more.
const RIVALS: usize = 16;

/// The `count` best of the pairs that are new; fewer if no others would help.
pub(crate) fn best_pairs(
    model: &Model,
    shortlist: &Shortlist,
    chances: &[f64],
    count: usize,
    is_new: impl Fn(&Pair) -> bool,
    rng: &mut Rng,
) -> Vec<Pair> {
    let most = 2 + 3 * count.div_ceil(model.queries.len());
    // A power below 1 keeps the outsiders in play.
    let stakes: Vec<_> = chances.iter().map(|chance| libm::pow(*chance, 0.7)).collect();
    let mut offers = Vec::new();
    for (query, fit) in (0..).zip(&model.queries) {
        let rivals = draw(&stakes, RIVALS.max(most), rng);
        let pair = |rival: usize| Pair { query, setting: shortlist.settings[rivals[rival]] };
        let stakes: Vec<_> = rivals.iter().map(|rival| stakes[*rival]).collect();
        let open = (0..rivals.len()).filter(|rival| is_new(&pair(*rival))).collect();
        let mut steps = greedy_steps(covariance(fit, shortlist, &rivals), &stakes, open, most);
        spread_later_gains(&mut steps);
        offers.extend(steps.iter().map(|(rival, gain)| (gain * fit.sway * fit.sway, pair(*rival))));
    }
    offers.sort_by(|a, b| b.0.total_cmp(&a.0));
    offers.into_iter().take(count).map(|(_, pair)| pair).collect()
}

/// Up to `count` distinct indexes, each likely in proportion to its stake.
fn draw(stakes: &[f64], count: usize, rng: &mut Rng) -> Vec<usize> {
    let likely = stakes.iter().enumerate().filter(|(_, stake)| **stake > 0.0);
    let mut waits: Vec<_> =
        likely.map(|(at, stake)| (-libm::log(1.0 - rng.unit()) / stake, at)).collect();
    waits.sort_by(|a, b| a.0.total_cmp(&b.0));
    waits.into_iter().take(count).map(|(_, at)| at).collect()
}

/// Of one query's scores under the rivals, in units of its scale.
fn covariance(fit: &QueryFit, shortlist: &Shortlist, rivals: &[usize]) -> Matrix {
    let explained = fit.explained(&shortlist.likeness, rivals).transposed();
    Matrix::from_fn(rivals.len(), rivals.len(), |i, j| {
        shortlist.prior[rivals[i]][rivals[j]] - dot(&explained[i], &explained[j])
    })
}

/// The rivals to ask one query about, in turn, each with the variance among the rivals that it removes.
fn greedy_steps(
    mut covariance: Matrix,
    stakes: &[f64],
    mut open: Vec<usize>,
    most: usize,
) -> Vec<(usize, f64)> {
    let (total, mut steps) = (stakes.iter().sum::<f64>(), Vec::new());
    while steps.len() < most {
        let gain = |rival: usize| {
            let (row, shared) = (&covariance[rival], dot(&covariance[rival], stakes) / total);
            let apart =
                row.iter().zip(stakes).map(|(own, stake)| stake * (own - shared) * (own - shared));
            apart.sum::<f64>() / total / row[rival]
        };
        let gains = open.iter().map(|rival| gain(*rival)).enumerate();
        let Some((at, gain)) = gains.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        let rival = open.remove(at);
        let asked = covariance[rival].to_vec();
        for row in 0..covariance.rows {
            add_scaled(&mut covariance[row], -asked[row] / asked[rival], &asked);
        }
        steps.push((rival, gain));
    }
    steps
}

/// A step that only prepares a better one (a query's first score) gets a share of that one's gain.
fn spread_later_gains(mut steps: &mut [(usize, f64)]) {
    while !steps.is_empty() {
        let mean =
            |length: usize| steps[..length].iter().map(|step| step.1).sum::<f64>() / length as f64;
        let length = (1..=steps.len()).max_by(|a, b| mean(*a).total_cmp(&mean(*b))).unwrap_or(1);
        let gain = mean(length);
        let (run, rest) = steps.split_at_mut(length);
        run.iter_mut().for_each(|step| step.1 = gain);
        steps = rest;
    }
}
