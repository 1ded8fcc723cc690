//! Tests that reports distinguish the student's work from built-in content.

use crate::support::*;
use gpulab::course::Lesson;
use gpulab::ui::StartupOptions;

#[test]
fn gui_report_includes_student_work_and_omits_model_answer() {
    let directory = TestDirectory::new();
    let mut window = TestWindow::new(StartupOptions {
        export_directory: Some(directory.join_path("")),
        ..create_startup_options(create_session("add", "1000"))
    });
    window.run_kernel("mine", &patch_variant_source("add", "per-element", "let i = id.x;", "let i = id.x + 0;"));
    window.export_item("Plot");
    for label in ["Lessons", "Removing the guard", "The program crashes", "Run the experiment"] {
        window.click_widget(label);
    }
    window.wait_for_text("YOUR ANSWER");
    window.enter_text("Your answer", "It did not crash.");
    for label in ["Add to notebook", "Notebook", "Add a text section"] {
        window.click_widget(label);
    }
    window.enter_text("Title field", "Lab 2");
    window.enter_text("Your name field", "Zoë");
    window.get_app_state().session.work.notebook[2].section.note = "In conclusion. ".repeat(900);
    for format in ["HTML", "PDF"] {
        window.click_widget("Export the report…");
        window.click_widget(format);
        window.wait_until_idle();
    }
    let html = directory.read_text("gpulab-report.html");
    let today = gpulab::output::report::TitlePage::format_current_date();
    for expected_text in [
        "<h1>Lab 2</h1>",
        &format!("Zoë · {today}"),
        "1 line by Zoë",
        "<code class=\"own\">    let i = id.x + 0;",
        "Predicted by Zoë</small>\n<p>The program crashes",
        "Written by Zoë</small>\n<p>It did not crash.",
        "In conclusion.",
    ] {
        assert!(html.contains(expected_text), "{expected_text}");
    }
    assert!(!html.contains("Expected:") && !html.contains("memory pool"));
    let pdf = String::from_utf8_lossy(&std::fs::read(directory.join_path("gpulab-report.pdf")).unwrap()).into_owned();
    assert!(pdf.starts_with("%PDF") && pdf.matches("/MediaBox").count() >= 4);
}

#[test]
fn cli_report_includes_model_answer_and_supports_html_and_pdf() {
    let directory = TestDirectory::new();
    directory.run_gpulab("report guard --out r.html").assert_exit_code(0);
    assert!(
        directory.read_text("r.html").contains(&Lesson::find_lesson("guard").unwrap().question)
            && directory.read_text("r.html").contains("memory pool")
    );
    directory.run_gpulab("report guard --out r.pdf").assert_exit_code(0);
    assert!(std::fs::read(directory.join_path("r.pdf")).unwrap().starts_with(b"%PDF"));
    directory.run_gpulab("report guard --out r.docx").assert_error(".html or .pdf");
}
