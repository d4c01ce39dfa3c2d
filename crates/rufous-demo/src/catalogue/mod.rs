//! A synthetic product catalogue, with queries and judgements.
//!
//! Each product has hidden attributes, from which its grades follow. Its text shows them as
//! unreliably as a shop's does: titles leave things out, descriptions name other products, and
//! accessories are titled after what they fit. So no one field is enough, and boosts matter.

mod random;
mod words;

use std::fs;
use std::io;
use std::path::Path;

use serde_json::json;

use self::random::SeededChoices;
use self::words::{ACCESSORIES, BRANDS, COLOURS, DEPARTMENTS, Department, FILLER, MODELS, STYLES};
use crate::collection::{Collection, Document};

const PRODUCTS: usize = 2000;
/// The log has this many searches of a query, divided by a little more than its rank.
const SEARCHES_OVER_RANK: usize = 600;
const QUERIES: usize = 200;
const FIELDS: [&str; 4] = ["title", "text", "brand", "category"];

struct Product {
    department: &'static Department,
    kind: &'static str,
    brand: &'static str,
    colour: &'static str,
    material: &'static str,
    /// What it is, if it is only an accessory for things of its kind.
    accessory: Option<&'static str>,
}

/// What a shopper is looking for.
#[derive(PartialEq)]
struct QueryIntent {
    kind: &'static str,
    brand: Option<&'static str>,
    colour: Option<&'static str>,
    material: Option<&'static str>,
}

impl Collection {
    /// Builds the synthetic product catalogue, which is the same every time.
    pub fn catalogue() -> Self {
        let mut random = SeededChoices::new(2);
        let document = |(index, product): (usize, Product)| {
            let category =
                if product.accessory.is_some() { "accessories" } else { product.department.name };
            let (title, text) = (product.title(&mut random), product.description(&mut random));
            Document {
                id: product_id(index),
                texts: vec![title, text, product.brand.to_owned(), category.to_owned()],
            }
        };
        let documents = products().into_iter().enumerate().map(document).collect();
        Self { fields: FIELDS.map(str::to_owned).into(), documents }
    }
}

/// Writes the synthetic catalogue in BEIR's layout: `corpus.jsonl`, `queries.jsonl` and `qrels.tsv`.
/// Beside them is `search.log`, a query log with one search a line.
pub fn write_catalogue(folder: impl AsRef<Path>) -> io::Result<()> {
    let mut corpus = String::new();
    for document in Collection::catalogue().documents {
        let mut line = json!({"_id": document.id});
        for (name, text) in FIELDS.iter().zip(document.texts) {
            line[name] = text.into();
        }
        corpus += &format!("{line}\n");
    }
    let products = products();
    let (mut queries, mut log) = (String::new(), String::new());
    let mut qrels = "query-id\tcorpus-id\tscore\n".to_owned();
    for (number, intent) in (1..).zip(intents(&products)) {
        queries += &format!("{}\n", json!({"_id": format!("q{number}"), "text": intent.text()}));
        // As in a real log, a query's searches fall with its rank.
        log += &format!("{}\n", intent.text()).repeat(1 + SEARCHES_OVER_RANK / (number + 20));
        for (index, product) in
            products.iter().enumerate().filter(|(_, product)| product.kind == intent.kind)
        {
            qrels += &format!("q{number}\t{}\t{}\n", product_id(index), intent.grade(product));
        }
    }
    let folder = folder.as_ref();
    fs::create_dir_all(folder)?;
    fs::write(folder.join("corpus.jsonl"), corpus)?;
    fs::write(folder.join("queries.jsonl"), queries)?;
    fs::write(folder.join("search.log"), log)?;
    fs::write(folder.join("qrels.tsv"), qrels)
}

fn product_id(index: usize) -> String {
    format!("p{:04}", index + 1)
}

fn products() -> Vec<Product> {
    let mut random = SeededChoices::new(1);
    let product = |_| {
        let department = random.one_of(&DEPARTMENTS);
        Product {
            department,
            kind: random.word(&department.kinds),
            brand: random.word(&BRANDS),
            colour: random.word(&COLOURS),
            material: random.word(&department.materials),
            accessory: random.percent(15).then(|| random.word(&ACCESSORIES)),
        }
    };
    (0..PRODUCTS).map(product).collect()
}

/// Draws each intent from a product, so that each has a perfect answer.
fn intents(products: &[Product]) -> Vec<QueryIntent> {
    let mut random = SeededChoices::new(3);
    let mut intents = Vec::new();
    while intents.len() < QUERIES {
        let product = random.one_of(products);
        let intent = QueryIntent {
            kind: product.kind,
            brand: random.percent(35).then_some(product.brand),
            colour: random.percent(55).then_some(product.colour),
            material: random.percent(50).then_some(product.material),
        };
        if product.accessory.is_none() && !intents.contains(&intent) {
            intents.push(intent);
        }
    }
    intents
}

impl QueryIntent {
    fn text(&self) -> String {
        join([self.brand, self.colour, self.material, Some(self.kind)]).to_lowercase()
    }

    /// Grades a product of the kind that was asked for.
    fn grade(&self, product: &Product) -> u8 {
        let asked = [
            (self.brand, product.brand),
            (self.colour, product.colour),
            (self.material, product.material),
        ];
        let met = asked.iter().filter(|(wanted, actual)| *wanted == Some(actual)).count();
        let missed = asked.iter().filter(|(wanted, _)| wanted.is_some()).count() - met;
        match (met, missed) {
            _ if product.accessory.is_some() => 0,
            (_, 0) => 3,
            (1.., 1) => 2,
            _ => 1,
        }
    }
}

impl Product {
    fn title(&self, random: &mut SeededChoices) -> String {
        if let Some(accessory) = self.accessory {
            let fits = [
                random.percent(40).then(|| random.word(&BRANDS)),
                random.percent(50).then_some(self.material),
            ];
            return join([Some(accessory), Some("for"), fits[0], fits[1], Some(self.kind)]);
        }
        join([
            random.percent(25).then_some(self.brand),
            Some(random.word(&MODELS)),
            random.percent(50).then(|| random.word(&STYLES)),
            random.percent(55).then_some(self.colour),
            random.percent(55).then_some(self.material),
            random.percent(90).then_some(self.kind),
        ])
    }

    fn description(&self, random: &mut SeededChoices) -> String {
        let Self { kind, colour, material, .. } = self;
        let style = random.word(&STYLES);
        let mut sentences = vec![match self.accessory {
            Some(accessory) => format!("The {colour} {accessory} for your {kind}."),
            None if random.percent(75) => format!("Our {style} {kind} in {colour} {material}."),
            None => format!("Our {style} design, made of {material}."),
        }];
        for _ in 0..2 {
            let department =
                if random.percent(50) { self.department } else { random.one_of(&DEPARTMENTS) };
            let (colour, material) = (random.word(&COLOURS), random.word(&department.materials));
            let (brand, kind) = (random.word(&BRANDS), random.word(&department.kinds));
            sentences.extend(
                random
                    .percent(55)
                    .then(|| format!("Goes well with the {colour} {material} {kind}.")),
            );
            sentences
                .extend(random.percent(20).then(|| format!("Compare it with the {brand} {kind}.")));
            sentences.extend(random.percent(70).then(|| random.word(&FILLER).to_owned()));
        }
        sentences.dedup();
        sentences.join(" ")
    }
}

fn join<const N: usize>(words: [Option<&str>; N]) -> String {
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
