//! The usual polling loops beside DESK's.

use desk_tests::polling::{Faults, Model, faults};

#[test]
fn polling_loops_have_faults_that_desk_has_not() {
    let none =
        Faults { unseen_renders: 0, missed_hits: 0, late_fuses: 0, out_of_order: 0, is_repeatable: true };
    assert_eq!(faults(Model::Desk).unwrap(), none);
    for model in [Model::Uncapped, Model::VariableStep, Model::FixedStep] {
        let found = faults(model).unwrap();
        assert!(found.missed_hits > 0 && found.late_fuses > 0, "{model:?}: {found:?}");
        assert_eq!(found.unseen_renders > 0, model == Model::Uncapped);
    }
}
