//! Reads the query records and events of User Behavior Insights.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::io;
use std::rc::Rc;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rufous_model::InputError;
use rufous_model::clicks::LogSource;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::counts::{
    CLICK, Counts, LAST_POSITION, NO_DOCUMENT, NO_POSITION, Numbering, TopPosition, parse_position,
};
use super::events::{Event, EventKind, WaitingEvents};
use super::searches::{Habits, count_search};
use crate::readers::json::for_each_document;
use crate::readers::messages::quote_value;
use crate::readers::table::column_key;

/// Beyond this many applications or names of actions, the further ones are not told apart.
const MOST_NAMES: usize = 100;
const UNNAMED: &str = "(no application)";
const UNREADABLE: &str = "not a JSON record of UBI";

/// What is read of a line. Ids may be numbers, and any member may be null.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Record {
    #[serde(rename = "_source")]
    source: Option<Box<Record>>,
    /// Marks the line that comes before each record in a bulk request.
    #[serde(alias = "create")]
    index: Option<IgnoredAny>,
    application: Value,
    action_name: Value,
    user_query: Value,
    query_id: Value,
    session_id: Value,
    client_id: Value,
    query_response_hit_ids: Value,
    query_response_object_ids: Value,
    event_attributes: Option<Attributes>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Attributes {
    object: Option<Object>,
    position: Option<Position>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Object {
    object_id: Value,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Position {
    ordinal: Value,
}

/// Returns a string or a number as text, unless it is empty.
fn text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.trim()).filter(|it| !it.is_empty()).map(Cow::from),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

/// What the events of one name mean.
#[derive(Clone)]
enum Meaning {
    Counted(EventKind),
    /// They are dropped, for this reason.
    Ignored(Rc<str>),
}

#[derive(Default)]
struct Application {
    source: LogSource,
    top: TopPosition,
    /// The impressions that only its query records list.
    listed: u64,
}

pub(super) struct UbiReader {
    only_application: Option<String>,
    application_names: Numbering,
    applications: Vec<Application>,
    meanings: HashMap<String, Meaning>,
    events: WaitingEvents,
}

fn no_room(error: io::Error) -> InputError {
    InputError::new(std::env::temp_dir().display().to_string(), error.to_string())
        .fix("the events wait in this folder, at 24 bytes each; name another in TMPDIR")
}

impl UbiReader {
    pub fn new(only_application: Option<String>) -> Self {
        Self {
            only_application,
            application_names: Numbering::default(),
            applications: Vec::new(),
            meanings: HashMap::default(),
            events: WaitingEvents::new(),
        }
    }

    pub fn read_lines(
        &mut self,
        file: &str,
        text: &str,
        first_line: usize,
        counts: &mut Counts,
    ) -> Result<(), InputError> {
        for (number, line) in (first_line..).zip(text.lines()) {
            if !line.trim().is_empty() {
                self.read(serde_json::from_str(line).ok(), (file, number), counts)?;
            }
        }
        Ok(())
    }

    pub fn read_document(
        &mut self,
        file: &str,
        text: &str,
        counts: &mut Counts,
    ) -> Result<(), InputError> {
        for_each_document(file, text, |record, place| {
            self.read(Record::deserialize(record.value).ok(), (file, place.line), counts)
        })
    }

    fn read(
        &mut self,
        record: Option<Record>,
        place: (&str, usize),
        counts: &mut Counts,
    ) -> Result<(), InputError> {
        let Some(record) = record else {
            counts.drop(UNREADABLE, 1, Some(place));
            return Ok(());
        };
        let record = record.source.as_deref().unwrap_or(&record);
        let read = match text(&record.action_name) {
            Some(action) => self.read_event(record, &action, place, counts),
            None if record.user_query.is_null() => {
                if record.index.is_none() {
                    counts.drop("neither `user_query` nor `action_name`", 1, Some(place));
                }
                Ok(())
            }
            None => self.read_search(record, counts),
        };
        read.map_err(no_room)
    }

    fn application(&mut self, record: &Record) -> u16 {
        let name = text(&record.application).unwrap_or(UNNAMED.into());
        let is_crowded = self.applications.len() >= MOST_NAMES;
        let is_known = || self.applications.iter().any(|it| it.source.name == name);
        let name = if is_crowded && !is_known() { "(others)" } else { &name };
        let number = self.application_names.number(name) as usize;
        if number == self.applications.len() {
            let source =
                LogSource { name: name.to_owned(), searches: Some(0), ..Default::default() };
            self.applications.push(Application { source, ..Application::default() });
        }
        number as u16
    }

    fn is_wanted(&self, application: u16) -> bool {
        let name = &self.applications[usize::from(application)].source.name;
        self.only_application.as_ref().is_none_or(|only| only.eq_ignore_ascii_case(name))
    }

    /// Starts a record's event. Without a `query_id`, a search is a session's with one query.
    fn event(&mut self, record: &Record, counts: &mut Counts) -> Event {
        let query = text(&record.user_query).and_then(|query| counts.query(&query));
        let session = || text(&record.session_id).or(text(&record.client_id));
        let search = match text(&record.query_id) {
            Some(id) => FixedState::default().hash_one(id),
            None => FixedState::default().hash_one((session(), query)),
        };
        let source = self.application(record);
        Event { search, kind: EventKind::Search, source, query, document: 0, position: None }
    }

    fn read_search(&mut self, record: &Record, counts: &mut Counts) -> io::Result<()> {
        let search = self.event(record, counts);
        let is_wanted = self.is_wanted(search.source);
        let application = &mut self.applications[usize::from(search.source)];
        *application.source.searches.get_or_insert(0) += 1;
        self.events.push(search)?;
        if !is_wanted || application.source.impressions > 0 {
            return Ok(());
        }
        let hits = record.query_response_hit_ids.as_array();
        let hits = hits.or(record.query_response_object_ids.as_array());
        for (place, id) in (0..LAST_POSITION).zip(hits.into_iter().flatten()) {
            let Some(id) = text(id) else { continue };
            application.listed += 1;
            let (document, position) = (counts.documents.number(&id), Some(place));
            self.events.push(Event { kind: EventKind::Listed, document, position, ..search })?;
        }
        Ok(())
    }

    fn meaning(&mut self, action: &str, counts: &mut Counts) -> Meaning {
        if let Some(meaning) = self.meanings.get(action) {
            return meaning.clone();
        }
        let meaning = match counts.action(action) {
            _ if column_key(action) == "impression" => Meaning::Counted(EventKind::Impression),
            Some(index) => Meaning::Counted(EventKind::Action(index as u16)),
            None if self.meanings.len() >= MOST_NAMES => {
                return Meaning::Ignored("further actions, which have no weight".into());
            }
            None => Meaning::Ignored(
                format!("the action {}, which has no weight", quote_value(action)).into(),
            ),
        };
        self.meanings.insert(action.to_owned(), meaning.clone());
        meaning
    }

    fn read_event(
        &mut self,
        record: &Record,
        action: &str,
        place: (&str, usize),
        counts: &mut Counts,
    ) -> io::Result<()> {
        let event = self.event(record, counts);
        let meaning = match self.is_wanted(event.source) {
            true => self.meaning(action, counts),
            false => Meaning::Ignored("another application's event".into()),
        };
        let kind = match meaning {
            Meaning::Counted(kind) => kind,
            Meaning::Ignored(reason) => {
                counts.drop(&reason, 1, Some(place));
                return Ok(());
            }
        };
        let Application { source, top, .. } = &mut self.applications[usize::from(event.source)];
        match kind {
            EventKind::Action(it) if counts.actions[usize::from(it)].key == CLICK => {
                source.clicks += 1
            }
            EventKind::Action(_) => source.other_actions += 1,
            _ => source.impressions += 1,
        }
        let attributes = record.event_attributes.as_ref();
        let id = attributes.and_then(|it| text(&it.object.as_ref()?.object_id));
        let position = attributes.and_then(|it| text(&it.position.as_ref()?.ordinal));
        let position = position.and_then(|ordinal| parse_position(&ordinal));
        let Some(id) = id else {
            counts.drop(NO_DOCUMENT, 1, Some(place));
            return Ok(());
        };
        match position {
            Some(position) => top.note(position),
            None if kind == EventKind::Impression => {
                counts.drop(NO_POSITION, 1, Some(place));
                return Ok(());
            }
            None => {}
        }
        let document = counts.documents.number(&id);
        self.events.push(Event { kind, document, position, ..event })
    }

    /// Counts the events of all files, search by search.
    pub fn finish(self, counts: &mut Counts) -> Result<(), InputError> {
        let has_impressions = self.applications.iter().any(|it| it.source.impressions > 0);
        let mut habits = Vec::new();
        for Application { mut source, top, listed } in self.applications {
            // Query records without an application may be those of one that logs impressions.
            let lists_hits =
                source.impressions == 0 && !(source.name == UNNAMED && has_impressions);
            if lists_hits && listed > 0 {
                source.impressions = listed;
                counts.summary.warnings.push(format!(
                    "{} logs no impressions, so every hit of its query records counts as shown",
                    quote_value(&source.name)
                ));
            }
            habits.push(Habits { first_position: top.get().unwrap_or(1), lists_hits });
            counts.summary.sources.push(LogSource { first_position: top.get(), ..source });
        }
        self.events.for_each_search(|events| count_search(events, &habits, counts)).map_err(no_room)
    }
}
