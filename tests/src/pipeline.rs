//! Pipeline files, written in few words.

use serde_json::{Value, json};

use crate::{Finished, Folder};

/// A node that publishes the stream `out`. An input is `COMPONENT[.STREAM][ #TAG][ =NAME]`.
pub fn node(type_name: &str, component: &str, settings: Value, inputs: &[&str]) -> Value {
    let subscription = |input: &&str| {
        let mut words = input.split(' ');
        let source = words.next().unwrap();
        let (component, stream) = source.split_once('.').unwrap_or((source, "out"));
        let mut subscription = json!({ "component": component, "stream": stream });
        for word in words {
            subscription[if word.starts_with('#') { "tag" } else { "name" }] = word[1..].into();
        }
        subscription
    };
    json!({
        "type": type_name,
        "component": component,
        "settings": settings,
        "subscribe": Value::from_iter(inputs.iter().map(subscription)),
        "publish": [{ "stream": "out" }],
    })
}

/// Also publishes the node's value `name`, as a stream of that name.
pub fn publishing(mut node: Value, name: &str) -> Value {
    node["publish"].as_array_mut().unwrap().push(json!({ "stream": name, "name": name }));
    node
}

impl Folder {
    /// Writes `p.hjson`.
    pub fn write_pipeline(&self, nodes: &[Value]) {
        self.write("p.hjson", format!("{:#}", json!({ "job": nodes })));
    }

    pub fn run_pipeline(&self, nodes: &[Value], more: &[&str]) -> Finished {
        self.write_pipeline(nodes);
        self.run(&[&["pipeline", "p.hjson"], more].concat())
    }
}

/// Each node of a pipeline's report, as `component state`.
pub fn states(report: &Value) -> Vec<String> {
    let nodes = report["nodes"].as_array().unwrap().iter();
    nodes.map(|node| format!("{} {}", node["component"], node["state"]).replace('"', "")).collect()
}
