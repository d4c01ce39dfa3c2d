//! Records where a job's placeholders stand, to tell in which settings each axis matters.

use std::collections::BTreeSet;

use rufous_formats::Field;
use rufous_model::template::{Slot, Values};
use rufous_model::{Grid, InputError, Query};

/// This many settings are searched for one in which a text would lack a value.
const SETTINGS_SEARCHED: u64 = 2000;

/// One value of one axis, by the axis's index and the value's text.
pub(super) type Choice = (usize, String);

#[derive(Default)]
pub(super) struct Uses {
    /// The value that is being read, or whose file is. Absent for what every request holds.
    pub within: Option<Choice>,
    axes: BTreeSet<(usize, Option<Choice>)>,
    /// The placeholders that are only a part of a text, each with the error for its having no value.
    embedded: Vec<(Slot, Option<Choice>, InputError)>,
}

impl Uses {
    pub fn add(&mut self, slot: &Slot) {
        for part in slot.parts() {
            if let Slot::Axis(axis) = part {
                self.axes.insert((*axis, self.within.clone()));
            }
        }
    }

    pub fn add_embedded(&mut self, field: &Field, name: &str, slot: Slot) {
        let error = field.error(format!("{{{{{name}}}}} is a part of this text")).fix(format!(
            "write {{{{{name}|optional}}}} to insert nothing, or make the whole text an axis's value"
        ));
        self.embedded.push((slot, self.within.clone(), error));
    }

    pub fn embedded_count(&self) -> usize {
        self.embedded.len()
    }

    /// Changes the errors of the embedded placeholders, except those of the first `kept`.
    pub fn replace_errors(&mut self, kept: usize, change: impl Fn(InputError) -> InputError) {
        self.embedded[kept..].iter_mut().for_each(|(.., error)| *error = change(error.clone()));
    }

    /// Counts the axes that a `when` names as used wherever the axis that they decide on is.
    pub fn add_switches(&mut self, grid: &Grid) {
        for activity in grid.rules.activities.iter().rev() {
            let own = self.axes.iter().filter(|(used, _)| *used == activity.axis);
            let places = Vec::from_iter(own.map(|(_, within)| within.clone()));
            for switch in activity.depends_on() {
                self.axes.extend(places.iter().map(|within| (switch, within.clone())));
            }
        }
        // An axis cannot owe its value to one that it decides on, and it has that one's places now.
        self.axes.retain(|(axis, within)| {
            within.as_ref().is_none_or(|(outer, _)| !decides_on(grid, *axis, *outer))
        });
    }

    /// Refuses an axis that no request depends on.
    pub fn check_all_used(&self, root: &Field, grid: &Grid) -> Result<(), InputError> {
        for (index, axis) in grid.axes.iter().enumerate() {
            if self.axes.iter().all(|(used, _)| *used != index) {
                let name = &axis.name;
                let fix = format!(
                    "put {{{{{name}}}}} into params, body, form, headers or url, or remove the axis"
                );
                return Err(root
                    .require("grid")?
                    .error(format!("no request uses the axis `{name}`"))
                    .fix(fix));
            }
        }
        Ok(())
    }

    /// Lists the axes that only some values of other axes name, each with those values.
    pub fn implied(&self, grid: &Grid) -> Vec<(usize, Vec<Choice>)> {
        let named_in = |axis: usize| {
            let own = self.axes.iter().filter(|(used, _)| *used == axis);
            let choices: Vec<Choice> =
                own.map(|(_, within)| within.clone()).collect::<Option<_>>()?;
            let is_always = |(outer, _): &Choice| {
                let is_named = |text: &String| choices.contains(&(*outer, text.clone()));
                !grid.rules.is_conditional(*outer)
                    && self.axes.contains(&(*outer, None))
                    && grid.all_values(*outer).all(|value| is_named(&value.text))
            };
            (!choices.iter().any(is_always)).then_some((axis, choices))
        };
        (0..grid.axes.len()).filter_map(named_in).collect()
    }

    /// Refuses a placeholder that would leave a gap in its text, as in `title^`.
    pub fn check_embedded(mut self, grid: &Grid) -> Result<(), InputError> {
        if grid.rules.activities.is_empty() {
            return Ok(());
        }
        let query = &Query::default();
        for setting in grid.sample(SETTINGS_SEARCHED).into_iter().chain(grid.baseline()) {
            let values = Values { query, rewritten: None, grid, setting, secrets: None };
            let is_chosen = |(outer, text): &Choice| {
                grid.is_active(setting, *outer) && grid.value(setting, *outer).text == *text
            };
            let is_gap = |(slot, within, _): &(Slot, Option<Choice>, InputError)| {
                within.as_ref().is_none_or(is_chosen) && values.lacks(slot)
            };
            if let Some(index) = self.embedded.iter().position(is_gap) {
                let (.., mut error) = self.embedded.swap_remove(index);
                error.problem += &format!(", and has no value for {}", grid.describe(setting));
                return Err(error);
            }
        }
        Ok(())
    }
}

/// Returns whether `other` is the axis itself, or has a `when` that rests on it.
fn decides_on(grid: &Grid, axis: usize, other: usize) -> bool {
    let mut decided = BTreeSet::from([axis]);
    for activity in &grid.rules.activities {
        if activity.depends_on().any(|named| decided.contains(&named)) {
            decided.insert(activity.axis);
        }
    }
    decided.contains(&other)
}
