//! The items of the Export dialog and the functions that save them.

use std::path::{Path, PathBuf};

use crate::base::Result;
use crate::base::SharedArray;
use crate::io::files;
use crate::io::images::Image;
use crate::jobs::ImageLayer;
use crate::launch::Kernel;
use crate::measure::TimeBudget;
use crate::output::export::{ExportFormat, Exportable};
use crate::output::figure::Figure;
use crate::output::report::{ImagePair, Report, ReportSection};
use crate::session::UserKernel;
use crate::ui::app::{AppState, QuitPolicy, TaskEvent};
use crate::workloads::ResolvedSettings;
use crate::workloads::repro_commands::{ReproCommands, format_shell_command};

/// An item that the Export dialog can save.
pub enum ExportItem {
    /// The label, default file stem and figure data.
    Figure(&'static str, String, Box<Exportable>),
    /// A source image and the settings of the kernel to apply to it.
    Image(Image, Box<ResolvedSettings>),
    Kernel(Box<UserKernel>),
    Report,
    Session,
}

impl ExportItem {
    pub fn from_figure(label: &'static str, stem: impl Into<String>, exportable: Exportable) -> Self {
        Self::Figure(label, stem.into(), Box::new(exportable))
    }

    pub(super) fn get_label(&self) -> &'static str {
        match self {
            Self::Figure(label, ..) => label,
            Self::Image(..) => "Image",
            Self::Kernel(_) => "Kernel",
            Self::Report => "Report",
            Self::Session => "Session",
        }
    }

    pub(super) fn get_description(&self) -> &str {
        match self {
            Self::Figure(.., exportable) => &exportable.figure.title,
            Self::Image(..) => "The kernel's output image, at full size.",
            Self::Kernel(_) => "Your kernel's source. gpulab then watches the file for changes.",
            Self::Report => "The notebook as one document, with your code.",
            Self::Session => "Settings, pinned curves, your kernels and the notebook.",
        }
    }

    /// Returns the default file name without an extension.
    pub(super) fn get_file_stem(&self) -> String {
        match self {
            Self::Figure(_, stem, _) => stem.clone(),
            Self::Image(image, resolved) => {
                let suffix = resolved.user_kernel_name.as_deref().map_or("blurred".to_owned(), files::to_file_stem);
                format!("{}-{suffix}", Path::new(&image.name).file_stem().unwrap_or_default().display())
            }
            Self::Kernel(user_kernel) => files::to_file_stem(&user_kernel.name),
            Self::Report => "gpulab-report".to_owned(),
            Self::Session => "gpulab-session".to_owned(),
        }
    }

    pub(super) fn list_extensions(&self) -> Vec<&'static str> {
        match self {
            Self::Figure(.., exportable) => ExportFormat::ALL
                .into_iter()
                .filter(|format| exportable.supports_format(*format))
                .map(ExportFormat::get_extension)
                .collect(),
            Self::Image(..) => vec!["png", "jpg", "webp", "tiff"],
            Self::Kernel(user_kernel) => vec![Kernel::new(&user_kernel.source).detect_language().get_extension()],
            Self::Report => Report::EXTENSIONS.into(),
            Self::Session => vec!["json"],
        }
    }

    pub(super) fn save_to_file(&self, path: PathBuf, app_state: &mut AppState) {
        let saved_event = TaskEvent::Notification(format!("Saved {}", path.display()));
        match self {
            Self::Figure(.., exportable) => {
                let exportable = exportable.clone();
                app_state
                    .tasks
                    .spawn_task(QuitPolicy::Wait, move || exportable.save_to_file(&path).map(|()| saved_event));
            }
            Self::Image(image, resolved) => {
                let image = image.clone();
                render_pixels_async(resolved, app_state, move |pixels| {
                    image.save_pixels(&pixels.0, &path).map(|()| saved_event)
                });
            }
            Self::Kernel(user_kernel) => {
                let UserKernel { id, source: text, .. } = (**user_kernel).clone();
                app_state.tasks.spawn_task(QuitPolicy::Wait, move || {
                    crate::launch::write_source(&path, &text).map(|()| TaskEvent::KernelSaved(id, path, text))
                });
            }
            Self::Report => {
                let work = &app_state.session.work;
                let sections = work.notebook.iter().map(|entry| entry.section.clone()).collect();
                let report = Report {
                    title_page: work.title_page.clone(),
                    machine_description: app_state.machine_info.describe_hardware(),
                    sections,
                };
                app_state.tasks.spawn_task(QuitPolicy::Wait, move || report.save_to_file(&path).map(|()| saved_event));
            }
            Self::Session => {
                let session = app_state.session.clone().into_portable();
                app_state.tasks.spawn_task(QuitPolicy::Wait, move || session.write_file(&path).map(|()| saved_event));
            }
        }
    }

    /// Appends a figure or image to the notebook with `note`. Ignores other items.
    pub(super) fn add_notebook_entry(&self, note: String, app_state: &mut AppState) {
        match self {
            Self::Figure(.., exportable) => {
                let figure = exportable.figure.clone();
                app_state.add_notebook_section(ReportSection {
                    heading: figure.title.clone(),
                    figure,
                    note,
                    ..ReportSection::default()
                });
            }
            Self::Image(image, resolved) => {
                let figure = Figure::default()
                    .with_caption(&app_state.machine_info.describe_hardware(), &build_repro_commands(image, resolved));
                let (heading, image) = (format!("“{}” on {}", resolved.get_title(), image.name), image.clone());
                render_pixels_async(resolved, app_state, move |pixels| {
                    let image_pair = Some(ImagePair::new([
                        &image.encode_preview(&image.pixels.0)?,
                        &image.encode_preview(&pixels.0)?,
                    ]));
                    Ok(TaskEvent::SectionBuilt(
                        ReportSection { heading, figure, image_pair, note, ..ReportSection::default() }.into(),
                    ))
                });
            }
            _ => {}
        }
    }
}

/// Renders the output image on the worker thread and passes its pixels to `callback`.
fn render_pixels_async(
    resolved: &ResolvedSettings,
    app_state: &mut AppState,
    callback: impl FnOnce(SharedArray) -> Result<TaskEvent> + Send + 'static,
) {
    let (resolved, send_result) = (resolved.clone(), app_state.tasks.register_task(QuitPolicy::Wait));
    app_state.scheduler.measurement_worker.push_priority_task(move |runner| {
        runner.benchmarker.sampler.time_budget = TimeBudget::PHOTO;
        send_result(runner.render_layer(ImageLayer::Output, &resolved).and_then(callback));
    });
}

/// Builds the `gpulab blur` command that reproduces the output image.
fn build_repro_commands(image: &Image, resolved: &ResolvedSettings) -> ReproCommands {
    let mut repro_commands = ReproCommands::default();
    let mut args = ["gpulab", "blur", &image.name, "out.png"].map(str::to_owned).to_vec();
    let mut push_option = |name: &str, value: String| args.extend([name.to_owned(), value]);
    if resolved.get_workload().has_reference() {
        push_option("--variant", resolved.variant_id.clone());
    }
    if let Some(kernel) = &resolved.user_kernel {
        push_option("--kernel", repro_commands.attach_kernel(resolved.get_title(), kernel.get_text()));
    }
    if let Some(workgroup) = resolved.launch_options.workgroup_size {
        push_option("--workgroup", workgroup.to_string());
    }
    let parameters = if !resolved.get_workload().has_reference() {
        resolved.launch_options.parameters.clone()
    } else {
        resolved.collect_parameters()
    };
    for (name, value) in parameters.0 {
        push_option("--set", format!("{name}={value}"));
    }
    if !resolved.launch_options.is_guard_enabled {
        args.push("--no-guard".to_owned());
    }
    repro_commands.commands.push(format_shell_command(&args));
    repro_commands
}
