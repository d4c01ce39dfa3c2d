//! Finds the points that a grid's rules allow.
//!
//! Points that differ only in axes without a value are one setting, which goes by the point that
//! has those axes' first values. A whole grid lists its allowed points. A search never does: it
//! walks from any point to an allowed one, along the distances that the constraints give.

use rufous_search::{Restriction, Rng};

use super::points::Grid;
use super::rules::Census;
use crate::expression::{Expression, Operand};

/// A grid with more points is not listed, nor are its allowed ones counted.
pub const MOST_LISTED_POINTS: u64 = 5_000_000;
/// A draw is uniform if one of this many random points is allowed.
const UNIFORM_TRIES: usize = 64;
const WALK_STEPS: usize = 2000;
/// This many walks look for a first allowed point, and for expressions that cannot be computed.
const CENSUS_WALKS: usize = 200;

impl Grid {
    /// Returns the setting that a point stands for, unless the rules leave it out.
    pub fn resolved(&self, point: u64) -> Option<u64> {
        if self.rules.is_empty() {
            return Some(point);
        }
        let variables = self.variables(point);
        (self.rules.breach(&variables) == 0.0).then(|| self.collapsed(point, &variables))
    }

    fn collapsed(&self, point: u64, variables: &[Operand]) -> u64 {
        let axes = self.rules.activities.iter().map(|activity| activity.axis);
        let absent = axes.filter(|axis| variables[*axis] == Operand::Absent);
        absent.fold(point, |point, axis| self.moved(point, axis, 0))
    }

    /// Returns the setting that changing one axis gives, if the axis has a value and that is allowed.
    pub fn step(&self, point: u64, axis: usize, position: usize) -> Option<u64> {
        self.resolved(self.moved(point, axis, position)).filter(|it| self.is_active(*it, axis))
    }

    /// Returns the constraint that a setting breaks, if it does.
    pub fn broken_constraint(&self, setting: u64) -> Option<&Expression> {
        self.rules.broken(&self.variables(setting))
    }

    /// Finds an expression that cannot be computed for a setting that no constraint rules out.
    pub fn fault(&self, setting: u64) -> Option<(&Expression, &'static str)> {
        self.rules.fault(&self.variables(setting))
    }

    /// Counts the allowed points. For a grid that is too large to list, it counts all points.
    pub fn allowed_points(&self) -> u64 {
        self.rules.census.count.unwrap_or_else(|| self.points())
    }

    /// Counts the settings that a whole grid sends: the allowed points, and a baseline off the grid.
    pub fn setting_count(&self) -> u64 {
        self.allowed_points() + (self.index_bound() - self.points())
    }

    /// Returns the setting with this place among those that a whole grid sends.
    pub fn nth_setting(&self, place: u64) -> u64 {
        match self.listed() {
            Some(listed) => listed.get(place as usize).copied().unwrap_or(self.points()),
            None => place,
        }
    }

    /// Returns the place of a setting that a whole grid sends.
    pub fn place_of(&self, setting: u64) -> usize {
        self.listed().map_or(setting as usize, |all| all.partition_point(|it| *it < setting))
    }

    /// Iterates over the settings that a whole grid sends, in order.
    pub fn settings(&self) -> impl Iterator<Item = u64> {
        (0..self.setting_count()).map(|place| self.nth_setting(place))
    }

    /// Returns the baseline, or else some allowed point.
    pub fn usual_setting(&self) -> u64 {
        self.baseline().unwrap_or(self.rules.census.example)
    }

    /// Returns up to `most` allowed points: all of a small grid's, and random ones of a large one's.
    pub fn sample(&self, most: u64) -> Vec<u64> {
        let mut rng = Rng::new(0, 0);
        match self.points() <= most {
            true => self.allowed().collect(),
            false => (0..most).map(|_| self.draw(&mut rng)).collect(),
        }
    }

    fn allowed(&self) -> impl Iterator<Item = u64> {
        (0..self.points()).filter(|point| self.resolved(*point) == Some(*point))
    }

    fn listed(&self) -> Option<&[u64]> {
        let Census { count, listed, .. } = &self.rules.census;
        count.filter(|count| *count < self.points())?;
        Some(listed.get_or_init(|| self.allowed().collect()))
    }

    /// Counts the allowed points, and finds an example. It fails with a point for which an
    /// expression cannot be computed, or with none if no point is allowed.
    pub fn take_census(&mut self) -> Result<(), Option<u64>> {
        let (mut rng, mut allowed) = (Rng::new(0, 0), Vec::new());
        let is_listed = self.points() <= MOST_LISTED_POINTS;
        for index in 0..if is_listed { self.points() } else { CENSUS_WALKS as u64 } {
            let point = if is_listed { index } else { rng.below(self.points()) };
            match self.resolved(point) {
                None if self.fault(point).is_some() => return Err(Some(point)),
                found if is_listed => allowed.extend(found.filter(|it| *it == point)),
                _ if allowed.is_empty() => allowed.extend(self.walk(point, &mut rng)),
                _ => {}
            }
        }
        let (example, count) = (*allowed.first().ok_or(None)?, allowed.len() as u64);
        self.rules.census =
            Census { count: is_listed.then_some(count), example, listed: allowed.into() };
        Ok(())
    }

    /// Changes one axis at a time, never away from the constraints, until they are met.
    fn walk(&self, mut point: u64, rng: &mut Rng) -> Option<u64> {
        let breach_at = |point| self.rules.breach(&self.variables(point));
        let mut breach = breach_at(point);
        for _ in 0..WALK_STEPS {
            if breach == 0.0 || self.axes.is_empty() {
                break;
            }
            let axis = rng.index(self.axes.len());
            let (at, count) = (self.position(point, axis), self.axes[axis].values.len());
            // Short steps are the likeliest, so that a surplus is taken from all axes alike.
            let reach = 1 + rng.index(count);
            let reach = 1 + rng.index(reach);
            let length = 1 + rng.index(reach);
            let to = if rng.unit() < 0.5 { at.saturating_sub(length) } else { at + length };
            let next = self.moved(point, axis, to.min(count - 1));
            let of_next = breach_at(next);
            if of_next <= breach {
                (point, breach) = (next, of_next);
            }
        }
        self.resolved(point)
    }
}

impl Restriction for Grid {
    fn draw(&self, rng: &mut Rng) -> u64 {
        for _ in 0..UNIFORM_TRIES {
            let point = rng.below(self.points());
            if self.resolved(point) == Some(point) {
                return point;
            }
        }
        self.near(rng.below(self.points()), rng)
    }

    fn near(&self, point: u64, rng: &mut Rng) -> u64 {
        self.walk(point, rng).unwrap_or(self.rules.census.example)
    }
}
