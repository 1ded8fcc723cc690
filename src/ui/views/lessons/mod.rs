//! The Lessons view: the primer, lessons and exercises in course order.

mod exercise;
mod grade;
mod lesson;
mod page_list;
mod primer;
mod prose;

use egui::Ui;

use crate::course::{self, Chapter, CoursePage};
use crate::ui::app::AppState;
use crate::ui::editor::Editor;
use crate::ui::panes::export::ExportItem;
use crate::ui::widgets::{build_primary_button, draw_right_aligned_row};
use crate::workloads::exercise::library::find_opened_exercise;

#[derive(Default)]
pub struct LessonsView {
    /// The course chapters, loaded on first use to keep startup fast. The first contains the pages opened from files.
    chapters: Vec<Chapter>,
    /// Id of the page whose state `lesson_page` and `exercise_page` store.
    current_page_id: String,
    primer_page: primer::PrimerPage,
    lesson_page: lesson::LessonPage,
    exercise_page: exercise::ExercisePage,
}

/// Whether to stay on the current page or advance to the next.
#[derive(Clone, Copy, PartialEq)]
enum PageNavigation {
    Stay,
    Next,
}

impl LessonsView {
    /// Adds a user-opened `page` to the first chapter and selects it, replacing any page with the same id.
    pub fn open_page(&mut self, page: CoursePage, app_state: &mut AppState) {
        self.load_pages(app_state);
        if let CoursePage::Exercise(workload) = &page {
            app_state.session.work.store_exercise(workload);
        }
        (app_state.session.view_state.course_page_id, self.current_page_id) = (page.get_id().to_owned(), String::new());
        self.add_page(page);
    }

    fn add_page(&mut self, page: CoursePage) {
        for chapter in &mut self.chapters {
            chapter.pages.retain(|other| other.get_id() != page.get_id());
        }
        self.chapters[0].pages.push(page);
    }

    fn load_pages(&mut self, app_state: &mut AppState) {
        if self.chapters.is_empty() {
            self.chapters.push(Chapter { title: "Your files", pages: Vec::new() });
            self.chapters.extend(app_state.notifications.unwrap_or_notify(course::load_chapters()).unwrap_or_default());
        }
        for workload in app_state.session.work.exercises.keys().filter_map(|name| find_opened_exercise(name)) {
            if !self.chapters[0]
                .pages
                .iter()
                .any(|page| matches!(page, CoursePage::Exercise(existing) if *existing == workload))
            {
                self.add_page(CoursePage::Exercise(workload));
            }
        }
    }

    pub fn draw_view(&mut self, ui: &mut Ui, app_state: &mut AppState, editor: &mut Editor) {
        self.load_pages(app_state);
        let pages: Vec<_> = self.chapters.iter().flat_map(|chapter| &chapter.pages).collect();
        let index =
            pages.iter().position(|page| page.get_id() == app_state.session.view_state.course_page_id).unwrap_or(0);
        let Some(&page) = pages.get(index) else { return };
        let next_page = pages.get(index + 1);
        let is_page_changed = self.current_page_id != page.get_id();
        if is_page_changed {
            (self.current_page_id, self.lesson_page, self.exercise_page) =
                (page.get_id().to_owned(), Default::default(), Default::default());
        }
        page_list::draw_page_list(ui, app_state, &self.chapters, page.get_id(), is_page_changed);
        // A per-page id gives each page a separate scroll position.
        let navigation = ui.push_id(page.get_id(), |ui| match page {
            CoursePage::Primer(primer) => self.primer_page.draw_page(ui, app_state, primer),
            CoursePage::Lesson(lesson) => self.lesson_page.draw_page(ui, app_state, lesson, next_page.is_some()),
            CoursePage::Exercise(workload) => {
                self.exercise_page.draw_page(ui, app_state, editor, workload, next_page.is_some())
            }
        });
        if let Some(next_page) = next_page.filter(|_| navigation.inner == PageNavigation::Next) {
            next_page.get_id().clone_into(&mut app_state.session.view_state.course_page_id);
            ui.ctx().request_repaint();
        }
    }

    pub fn list_export_items(&self, app_state: &AppState) -> Vec<ExportItem> {
        self.lesson_page.build_export_item(app_state, &self.current_page_id).into_iter().collect()
    }
}

/// Draws the Next button and returns `PageNavigation::Next` if it was clicked.
fn draw_next_button(ui: &mut Ui) -> PageNavigation {
    let clicked = draw_right_aligned_row(ui, |ui| ui.add(build_primary_button(ui, "Next")).clicked());
    if clicked { PageNavigation::Next } else { PageNavigation::Stay }
}
