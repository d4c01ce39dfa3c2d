//! A chat server that grades the documents of `graded`, and a job that asks it.

use serde_json::{Value, json};

use crate::{Folder, Reply, Request, Service, true_grade};

/// The query and the document's id that a judge's request is about.
pub fn asked_pair(request: &Request) -> (String, String) {
    let body = request.json();
    let content = body["messages"][1]["content"].as_str().unwrap();
    let data: Value =
        serde_json::Deserializer::from_str(content).into_iter().next().unwrap().unwrap();
    let title = data["document"]["title"].as_str().unwrap();
    (data["query"].as_str().unwrap().to_owned(), title.rsplit(' ').next().unwrap().to_owned())
}

/// A chat completion with this choice.
pub fn completion(choice: Value) -> Reply {
    Reply::json(
        json!({ "choices": [choice], "usage": { "prompt_tokens": 250, "completion_tokens": 20 } }),
    )
}

pub fn grade_reply(grade: impl Into<Value>) -> Reply {
    let content = json!({ "reason": "It fits so well.", "grade": grade.into() }).to_string();
    completion(json!({ "message": { "content": content }, "finish_reason": "stop" }))
}

/// Gives every pair its true grade.
pub fn truthful(request: &Request) -> Reply {
    let (query, id) = asked_pair(request);
    grade_reply(true_grade(&query, &id))
}

impl Folder {
    /// Gives `job.json` a judge on this service. `fields` add to it or replace its own.
    pub fn set_judge(&self, service: &Service, fields: Value) {
        let mut judge = json!({ "url": format!("{}/v1", service.url()), "model": "small" });
        judge.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.change_job(json!({ "judge": judge }));
    }

    /// The grade that counts for each pair of the set of `out/shop`.
    pub fn set_grades(&self) -> Vec<(String, String, f64)> {
        let export = self.run_line("judgements export out/shop").expect(0).stdout;
        let read = |row: &str| {
            let cells = Vec::from_iter(row.split(','));
            (cells[0].to_owned(), cells[1].to_owned(), cells[2].parse().unwrap())
        };
        export.lines().skip(1).map(read).collect()
    }
}
