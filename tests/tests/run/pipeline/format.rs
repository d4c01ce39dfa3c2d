//! The format's own examples, and its numbers.

use super::*;

const PRODUCTS: &str = r#"{
  job: [
    {
      description:
      '''
      Two products, typed in.
      '''
      type: batch_input
      component: products
      settings: {
        input_data: [
          {
            stock: 4
            title: kettle
          }
          {
            stock: 120
            title: mug
          }
        ]
        output_fields: [
          {
            type: integer
            json_field: stock
          }
          {
            type: string
            json_field: title
          }
        ]
      }
      publish: [ { stream: "default" } ]
    }
    { type: "show", component: "show", subscribe: [ { component: "products", stream: "default" } ] }
  ]
}"#;

const TABLE: &str = "SHOW:
+-----+------+
|stock| title|
+-----+------+
|    4|kettle|
|  120|   mug|
+-----+------+

root
 |-- stock: integer (nullable = true)
 |-- title: string (nullable = true)
";

#[test]
fn the_products_are_shown_and_counted() {
    let folder = Folder::default();
    let printed = |text: &str| {
        folder.write("p.hjson", text);
        let finished = folder.run(&["pipeline", "p.hjson"]).expect(0);
        assert_eq!(finished.stderr, "");
        finished.stdout
    };
    assert_eq!(printed(PRODUCTS), TABLE);
    assert_eq!(printed(&format!("\u{FEFF}{}", PRODUCTS.replace('\n', "\r\n"))), TABLE);

    let count = node("count", "n", json!({}), &["products.default"]);
    let counted = PRODUCTS.replace("job: [", &format!("job: [{} {count}", show(&["n"])));
    assert_eq!(
        printed(&counted.replacen(":\"show\",\"s", ":\"first\",\"s", 1)),
        format!("SHOW:\n2\n{TABLE}")
    );
    assert_eq!(Vec::from_iter(folder.files("").into_keys()), ["p.hjson"]);
    assert!(!folder.path().join("rufous-results").exists());
}

#[test]
fn a_long_dataset_is_cut_at_twenty_rows() {
    let folder = Folder::default();
    for (rows, end) in [
        (20, "| 20|  x|\n+---+---+\n\n"),
        (21, "| 20|  x|\n+---+---+\nonly showing top 20 rows\n\n"),
    ] {
        folder.write("a.csv", String::from_iter((1..=rows).map(|row| format!("{row},x\n"))));
        let input = node("file_csv_input", "a", json!({ "file_path": "a.csv" }), &[]);
        let printed = folder.run_pipeline(&[input, node("show", "show", json!({}), &["a"])], &[]);
        let printed = printed.expect(0).stdout;
        assert!(printed.starts_with("SHOW:\n+---+---+\n|_c0|_c1|\n+---+---+\n|  1|  x|\n"));
        let schema =
            "root\n |-- _c0: string (nullable = true)\n |-- _c1: string (nullable = true)\n";
        assert!(printed.ends_with(&format!("{end}{schema}")), "{printed}");
    }
}

#[test]
fn six_and_eight_give_the_stated_numbers() {
    let formulae = json!({ "formulae": ["gain = new - old", "percent = 100 * gain / new"] });
    let formula = node("number_formula", "result", formulae, &["six =old", "eight =new"]);
    let division =
        node("number_division", "result", json!({}), &["eight #denominator", "six #numerator"]);
    for (result, stream, printed) in [
        (node("number_addition", "result", json!({}), &["six", "eight"]), "result", "14"),
        (division, "result", "0.75"),
        (publishing(formula.clone(), "percent"), "result.percent", "25"),
        (publishing(formula, "gain"), "result.gain", "2"),
    ] {
        let finished = run(&[show(&[stream]), result, number("six", 6.0), number("eight", 8.0)]);
        assert_eq!(finished.expect(0).stdout, format!("SHOW:\n{printed}\n"));
    }
}

#[test]
fn division_by_zero_and_a_bad_formula_name_their_node() {
    let with = |node: Value| run(&[number("one", 1.0), number("zero", 0.0), node]);
    let formula = |text: &str| {
        with(node("number_formula", "f", json!({ "formulae": [text] }), &["one", "zero"]))
    };
    with(node("number_division", "ratio", json!({}), &["one #numerator", "zero #denominator"]))
        .expect(1)
        .says("error: node `ratio`: division by zero");
    formula("x = one / zero").expect(1).says("node `f`: division by zero in \"x = one / zero\"");
    formula("x = one +").expect(2).says("node `f`, field `settings.formulae[0]`: the formula ends");
    formula("x = onee").expect(2).says("node `f`").says("did you mean `one`?");
    formula("one + zero").expect(2).says("node `f`").says("not an assignment");
}
