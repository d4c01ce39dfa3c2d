use rufous_formats::EditableText;
use rufous_model::response::{Engine, ResponseSpec};
use serde_json::{Value, json};

use super::*;

fn pasted(request: &str, words: &str) -> (EditableText, PastedRequest) {
    let mut job = EditableText::parse("job", EMPTY_JOB).unwrap();
    let found = paste_request(&mut job, request, words).unwrap();
    (job, found)
}

fn refusal(request: &str) -> String {
    let mut job = EditableText::parse("job", EMPTY_JOB).unwrap();
    let refusal = paste_request(&mut job, request, "").err().unwrap().to_string();
    assert_eq!(job.text(), EMPTY_JOB);
    refusal
}

#[test]
fn a_curl_command_loses_its_words_and_its_secrets() {
    let command = r#"curl -sS -XPOST 'localhost:9200/shop/_search?pretty&api_key=k1' -u me:p:w \
        -H 'Content-Type: application/json' -H "Authorization: Bearer $TOKEN" -H 'sec-ch-ua: x' \
        -d '{"query": {"bool": {"should": [{"match": {"title": "red sofa"}}, {"match_phrase": {"text": "red sofa"}}]}}}' | jq ."#;
    let (job, found) = pasted(command, "");
    let should =
        json!([{ "match": { "title": "{{query}}" } }, { "match_phrase": { "text": "{{query}}" } }]);
    assert_eq!(job.document()["body"]["query"]["bool"]["should"], should);
    assert_eq!(job.document()["url"], "http://localhost:9200/shop/_search");
    assert_eq!(job.document()["headers"], json!({ "Authorization": "${SEARCH_AUTHORIZATION}" }));
    assert_eq!(found.words, "red sofa");
    assert_eq!(
        json!(found.variables),
        json!({ "SEARCH_API_KEY": "k1", "SEARCH_PASSWORD": "p:w", "SEARCH_AUTHORIZATION": "" })
    );
    assert_eq!(variable_names(job.document()).len(), 3);
}

#[test]
fn a_request_is_read_in_each_usual_form() {
    let params = json!({ "q": "{{query|lucene}}", "fq": ["a", "b"] });
    for request in [
        "http://h:1/solr/c/select?q=red+sofa&fq=a&fq=b#top",
        "h:1/solr/c/select?q=#$query##&fq=a&fq=b",
        "GET http://me:p%40ss@h:1/solr/c/select?q=red%20sofa&fq=a&fq=b",
        "curl -G h:1/solr/c/select --data-urlencode 'q=red sofa' -d fq=a -d fq=b\r\n",
    ] {
        let (job, _) = pasted(request, "");
        let own = job.document()["params"].to_string().replace("{{query}}", "{{query|lucene}}");
        assert_eq!(own, params.to_string(), "{request}");
        assert_eq!(job.document()["url"], "http://h:1/solr/c/select");
    }
    let (job, _) = pasted("http://h/find?expr=title:(sofa)+sofas", "title");
    assert_eq!(job.document()["params"]["expr"], "{{query}}:(sofa) sofas");
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    for (request, cause) in [
        ("", "no address"),
        ("GET shop/_search", "no address"),
        ("curl h:1 -d '{", "quotes"),
        ("curl h:1 -d @body.json", "from a file"),
        ("curl h:1 -d '{1}'", "not JSON"),
        ("curl h:1 -H", "no value"),
        ("curl h:1 -é", "no place"),
        ("curl -XDELETE h:1/shop", "no search"),
        ("http://h/find?x=1", "which part"),
    ] {
        assert!(refusal(request).contains(cause), "{request}: {}", refusal(request));
    }
}

#[test]
fn a_picked_number_becomes_an_axis_and_comes_back() {
    let (mut job, _) =
        pasted("http://h/solr/c/select?q=x&qf=title^2+text2&tie=0.1&mm=75%25&rows=10", "");
    let names =
        |job: &EditableText| Vec::from_iter(tunable_numbers(job).into_iter().map(|it| it.name));
    assert_eq!(names(&job), ["text2", "title", "tie", "mm"]);
    while let Some(first) = tunable_numbers(&job).first() {
        tune(&mut job, &first.place.clone()).unwrap();
    }
    assert_eq!(job.document()["params"]["qf"], "title^{{title}} text2^{{text2}}");
    assert_eq!(job.document()["baseline"], json!({ "text2": 1, "title": 2, "tie": 0.1, "mm": 75 }));
    assert_eq!(job.document()["grid"]["title"], json!([1, 2, 4, 8]));

    assert!(set_values(&mut job, "title", "0,5 1,5").is_err());
    set_values(&mut job, "title", "0.5,3").unwrap();
    assert_eq!(job.document()["grid"]["title"], json!([0.5, 3]));
    untune(&mut job, "title").unwrap();
    assert_eq!(
        (names(&job), &job.document()["grid"]["title"]),
        (vec!["title".to_owned()], &Value::Null)
    );
}

#[test]
fn a_response_shows_where_the_hits_are_and_what_to_show() {
    let (mut job, _) = pasted("http://h/find?q=x", "");
    let item = json!({ "rank": 1, "sku": "a", "name": "A", "images": [{ "url": "u" }] });
    let response = json!({ "facets": ["x", "y"], "data": { "items": [item] } });
    let spec = |job: &EditableText| {
        ResponseSpec::from_json_paths(job.document()["ids"].as_str().unwrap(), None).unwrap()
    };
    let unknown = spec(&job);
    complete_from_response(&mut job, &unknown, &response).unwrap();
    assert_eq!(job.document()["ids"], "$.data.items[*].sku");
    let sample = Sample::new(&job, &spec(&job), &response).unwrap();
    pick(&mut job, &sample, Role::Image, "$.images[0].url").unwrap();
    assert_eq!(job.document()["show"], json!({ "title": "name", "image": "$.images[0].url" }));
}

#[test]
fn a_bare_index_is_searched_in_its_texts_and_takes_another_id() {
    let (mut job, _) = pasted("http://h:9200/shop/_search", "sofa");
    let source = json!({ "sku": "a-1", "title": "Red sofa", "price": 3 });
    let response = json!({ "hits": { "hits": [{ "_id": "1", "_source": source }] } });
    let spec = ResponseSpec::for_engine(Engine::OpenSearch, None);
    complete_from_response(&mut job, &spec, &response).unwrap();
    assert_eq!(job.document()["body"]["query"]["multi_match"]["fields"], json!(["title"]));
    let sample = Sample::new(&job, &spec, &response).unwrap();
    pick(&mut job, &sample, Role::Id, "sku").unwrap();
    assert_eq!([&job.document()["idField"], &job.document()["show"]["sku"]], ["sku", "sku"]);
    pick(&mut job, &sample, Role::Id, "_id").unwrap();
    assert_eq!(
        [&job.document()["idField"], &job.document()["show"]],
        [&Value::Null, &json!({ "title": "title" })]
    );
}

#[test]
fn variables_are_found_in_values_alone() {
    let job =
        EditableText::parse("job", "a: \"run #2\", b: \"${KEY} $${NOT} ${{axis}}\" // ${NOR}")
            .unwrap();
    assert_eq!(variable_names(job.document()), ["KEY"]);
}
