//! Tests that session and result files keep every key and value when they are loaded and saved again.

use serde_json::{Value, json};

use super::comparison::{VariableKeys, assert_matches_fixture};
use super::{get_fixture_path, read_fixture, read_json_fixture};
use crate::support::TestDirectory;
use gpulab::measure::ResultFile;
use gpulab::session::Session;

/// Loads the session in `stored_json` and saves it. Returns the session and the saved JSON.
fn load_and_save_session(stored_json: &Value) -> (Session, Value) {
    let directory = TestDirectory::new();
    let session = Session::from_path(&directory.write_file("stored.json", stored_json.to_string())).unwrap();
    assert_eq!(session.view_state.restore_errors, []);
    session.write_file(&directory.join_path("saved.json")).unwrap();
    assert_eq!(Session::from_path(&directory.join_path("saved.json")).unwrap(), session);
    (session, directory.read_text("saved.json").parse().unwrap())
}

mod no_adapter {
    use super::*;

    #[test]
    fn format_1_session_loads_without_data_loss() {
        let stored_json = read_json_fixture("session-1.json");
        let (session, saved_json) = load_and_save_session(&stored_json);
        let expected = json!({
            "work": {
                "edits": [{ "version": "saxpy/per-element", "text": stored_json["edits"]["saxpy/per-element"] }],
                "pins": stored_json["pins"], "notebook": stored_json["notebook"], "predictions": stored_json["predictions"],
            },
            "state": {
                "view": stored_json["view"], "theme": stored_json["theme"], "experiment": stored_json["experiment"], "blur": stored_json["blur"],
            },
        });
        assert_matches_fixture(&saved_json, &expected, &VariableKeys::default());
        assert_eq!(session.iter_listed_kernels().next().unwrap().source, "// Mine\n");
        let commands = session.work.pinned_curves[0].repro_commands.to_text();
        assert!(commands.starts_with("gpulab sweep saxpy --variant per-element --size 5000"), "{commands}");
    }

    #[test]
    fn format_2_session_round_trips_as_format_3() {
        let mut stored_json = read_json_fixture("session-2.json");
        let (_, saved_json) = load_and_save_session(&stored_json);
        stored_json["format"] = json!(3);
        assert_matches_fixture(&saved_json, &stored_json, &VariableKeys::default());
        assert_eq!(saved_json, stored_json);
    }

    #[test]
    fn optional_session_settings_round_trip() {
        let mut stored_json = read_json_fixture("session-2.json");
        let settings = &mut stored_json["state"]["experiment"]["settings"];
        settings["workload"] = json!({ "name": "scale", "text": read_fixture("exercise.toml") });
        settings["variant"] = json!("solution");
        settings["size"] = json!(1000);
        settings["workgroup"] = Value::Null;
        settings["guard"] = json!(true);
        settings["knobs"] = json!({ "factor": 5.0 });
        settings["edge_case"] = json!(1);
        settings["tolerance"] = json!(0.5);
        stored_json["state"]["blur"]["given"] = json!({
            "inputs": {}, "expected": {}, "lengths": {}, "zeroed": [], "pictures": ["input"], "options": ["--seed", "1"],
        });
        assert_eq!(load_and_save_session(&stored_json).1["state"], stored_json["state"]);
    }

    #[test]
    fn result_files_round_trip() {
        for name in ["results.json", "results-user-kernel.json"] {
            let file = ResultFile::read_file(&get_fixture_path(name)).unwrap();
            assert_eq!(serde_json::to_value(&file).unwrap(), read_json_fixture(name), "{name}");
        }
    }
}
