//! Onboarding suggestions for the status bar. Each is permanently hidden once completed.

use crate::base::units;
use crate::launch::Kernel;
use crate::output::experiment::Plot;
use crate::session::View;
use crate::ui::app::AppState;
use crate::ui::widgets::format_shortcut;

struct Suggestion {
    /// The key under which the session records completion.
    id: &'static str,
    view: View,
    /// The message, in which `{run}` is replaced with the Run shortcut and `{workgroup}` with the workgroup slider's
    /// label.
    text_template: &'static str,
    is_completed: fn(&AppState) -> bool,
}

const SUGGESTIONS: [Suggestion; 9] = [
    Suggestion {
        id: "size",
        view: View::Bench,
        text_template: "Try dragging Size, and watch the plot's cursor and its summary update.",
        is_completed: |app_state| {
            let settings = &app_state.session.view_state.experiment.settings;
            settings.problem.size != settings.get_size_range().default_size
        },
    },
    Suggestion {
        id: "guard",
        view: View::Bench,
        text_template: "Try switching the bounds guard off, and watch the excess threads under the plot.",
        is_completed: |app_state| !app_state.session.get_active_settings().launch_options.is_guard_enabled,
    },
    Suggestion {
        id: "workgroup",
        view: View::Bench,
        text_template: "Try dragging {workgroup}. The {workgroup} plot shows which size is best here.",
        is_completed: |app_state| app_state.session.get_active_settings().launch_options.workgroup_size.is_some(),
    },
    Suggestion {
        id: "versions",
        view: View::Bench,
        text_template: "Try the Variants plot, to see the speed-up of each optimisation.",
        is_completed: |app_state| app_state.session.view_state.experiment.plot == Plot::Variants,
    },
    Suggestion {
        id: "edit",
        view: View::Bench,
        text_template: "Try Edit a copy: change a line, and press {run}.",
        is_completed: |app_state| !app_state.submitted_kernels.is_empty(),
    },
    Suggestion {
        id: "inspect",
        view: View::Bench,
        text_template: "Try the Inspect view, to see which thread accesses which element.",
        is_completed: |app_state| app_state.session.view_state.active_view == View::Inspect,
    },
    Suggestion {
        id: "blur",
        view: View::Bench,
        text_template: "Try the Blur view, where a kernel runs on a photo.",
        is_completed: |app_state| app_state.session.view_state.active_view == View::Blur,
    },
    Suggestion {
        id: "sigma",
        view: View::Blur,
        text_template: "Try dragging Sigma, and then switch the bounds guard off.",
        is_completed: |app_state| app_state.session.view_state.blur_settings.problem.parameters.get("sigma").is_some(),
    },
    Suggestion {
        id: "filter",
        view: View::Blur,
        text_template: "Try a filter of your own: + Your kernel has three to start from.",
        is_completed: |app_state| app_state.session.work.user_kernels.iter().any(|user_kernel| user_kernel.is_filter),
    },
];

/// Records completed suggestions and returns the text of the next one for the active view.
pub fn get_next_suggestion(context: &egui::Context, app_state: &mut AppState) -> String {
    for suggestion in &SUGGESTIONS {
        if (suggestion.is_completed)(app_state)
            && !app_state.session.view_state.tried_suggestions.contains(suggestion.id)
        {
            app_state.session.view_state.tried_suggestions.insert(suggestion.id.to_owned());
        }
    }
    let state = &app_state.session.view_state;
    let mut remaining = SUGGESTIONS.iter().filter(|suggestion| !state.tried_suggestions.contains(suggestion.id));
    // Skip suggestions that refer to an unavailable control.
    let settings = app_state.get_editor_settings();
    let is_applicable = |suggestion: &&Suggestion| match suggestion.id {
        "size" => !settings.problem.array_overrides.has_data(),
        "guard" => settings.get_kernel().is_some_and(Kernel::has_guard),
        "workgroup" => settings.resolve_workgroup_size(&app_state.gpu.capabilities).is_some(),
        "sigma" | "edit" => settings.user_kernel.is_none(),
        _ => true,
    };
    let candidate = remaining.find(|suggestion| suggestion.view == state.active_view && is_applicable(suggestion));
    candidate
        .map_or("", |candidate| candidate.text_template)
        .replace("{run}", &format_shortcut(context, egui::Key::Enter))
        .replace("{workgroup}", &units::capitalize_first_letter(app_state.get_terminology().workgroup))
}
