//! The statistics against closed forms and worked examples.

use std::f64::consts::PI;

use rufous_metrics::statistics::{
    holm, jaccard, paired_t, randomisation_test, rank_biased_overlap,
};

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-10, "{found} is not {expected}");
}

#[test]
fn the_t_test_matches_the_closed_forms_of_one_and_two_degrees_of_freedom() {
    for shift in [0.001, 0.3, 2.0, -7.0, 500.0] {
        let two = paired_t(&[shift - 1.0, shift + 1.0], &[1.0; 2]).unwrap();
        assert_close(two.t, shift);
        assert_close(two.p, 1.0 - 2.0 / PI * shift.abs().atan());
        assert_close(two.interval(0.95).1, shift + (0.475 * PI).tan());

        let three = paired_t(&[shift - 1.0, shift, shift + 1.0], &[0.1; 3]).unwrap();
        assert_close(three.t, shift * 3_f64.sqrt());
        assert_close(three.p, 1.0 - three.t.abs() / (2.0 + three.t * three.t).sqrt());
    }
}

#[test]
fn weights_shift_the_mean_and_shrink_the_sample_whatever_their_scale() {
    for scale in [1.0, 1e200, 1e-200] {
        let test = paired_t(&[1.0, 2.0, 4.0, 99.0], &[scale, scale, 2.0 * scale, 0.0]).unwrap();
        assert_close(test.mean, 2.75);
        assert_close(test.degrees_of_freedom, 16.0 / 6.0 - 1.0);
        assert_close(test.standard_error.powi(2), 9.875 / 16.0 * 1.6);
    }
}

#[test]
fn degenerate_samples_give_no_nan() {
    assert_eq!(paired_t(&[], &[]), None);
    assert_eq!(paired_t(&[1.0, 2.0], &[1.0, 0.0]), None);
    let same = paired_t(&[0.0; 3], &[1.0; 3]).unwrap();
    assert_eq!((same.t, same.p, same.interval(0.95)), (0.0, 1.0, (0.0, 0.0)));
    let shifted = paired_t(&[0.1; 3], &[1.0; 3]).unwrap();
    assert_eq!((shifted.t, shifted.p, shifted.interval(0.95)), (f64::INFINITY, 0.0, (0.1, 0.1)));
    let lopsided = paired_t(&[1.0, 2.0], &[1.0, 1e-30]).unwrap();
    assert!(lopsided.p > 0.99 && lopsided.interval(0.95).0 < 0.0, "{lopsided:?}");
}

#[test]
fn holm_steps_down_and_keeps_the_order() {
    assert_eq!(holm(&[0.125, 0.03125, 0.15625, 0.75]), [0.375, 0.125, 0.375, 0.75]);
    assert_eq!(holm(&[0.9, 0.6]), [1.0, 1.0]);
}

#[test]
fn few_differences_are_tested_exactly() {
    let p = |differences: &[f64], weights: &[f64]| {
        let test = randomisation_test(differences, weights, 10, 1);
        assert!(test.exact);
        test.p
    };
    assert_eq!(p(&[0.0; 50], &[1.0; 50]), 1.0);
    assert_eq!(p(&[0.1; 12], &[1.0; 12]), 2.0 / 4096.0);
    assert_eq!(p(&[1.0, 1.0, -1.0], &[1.0; 3]), 1.0);
    assert_eq!(p(&[1.0, 1.0, -1.0], &[3.0, 2.0, 1.0]), 0.5);
}

#[test]
fn many_differences_are_sampled_by_the_seed() {
    let differences = [[0.1; 60].as_slice(), &[-0.1; 40]].concat();
    let test = |seed| randomisation_test(&differences, &[1.0; 100], 50_000, seed);
    // Equal sizes make it a sign test: 60 or more heads, or tails, in 100 throws.
    assert!((test(1).p - 0.0569).abs() < 0.004 && !test(1).exact, "{:?}", test(1));
    assert_eq!(test(1), test(1));
    assert_ne!(test(1), test(2));
}

#[test]
fn overlap_counts_shared_ids_and_weighs_the_top() {
    let rbo = |one: &str, other: &str| rank_biased_overlap(one.as_bytes(), other.as_bytes(), 0.5);
    assert_eq!([jaccard(b"abca", b"cbd"), jaccard(b"", b""), jaccard(b"a", b"")], [0.5, 1.0, 0.0]);
    assert_eq!([rbo("aabc", "abc"), rbo("", ""), rbo("ab", "cd"), rbo("", "a")], [1., 1., 0., 0.]);
    assert_close(rbo("abc", "bac"), 0.5);
    assert_close(rbo("abc", "acb"), 0.875);
    assert_close(rbo("ab", "abcd"), 1.0);
    assert_close(rbo("acb", "ab"), 0.5 + 0.25 * 0.5 + 0.25 * 2.5 / 3.0);
}
