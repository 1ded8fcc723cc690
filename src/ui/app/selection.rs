//! The selected variant, which all panes display. A user kernel runs with the source that it had when Run was last
//! pressed.

use super::state::AppState;
use super::tasks::{QuitPolicy, TaskEvent};
use crate::base::sizes::SizeRange;
use crate::base::{Error, Extent, Result};
use crate::jobs::Job;
use crate::launch::{ExecutionModelTerms, Kernel, Language};
use crate::measure::Measurement;
use crate::output::experiment::Experiment;
use crate::plan::ArrayOverrides;
use crate::session::{UserKernel, View};
use crate::workloads::{ArrayOptions, Settings};

/// The contents of a kernel's array files, and the problem size that they determine.
pub type LoadedArrays = (ArrayOverrides, Option<Extent>);

/// A snapshot of a user kernel's source and array files, taken when Run was pressed.
pub struct SubmittedKernel {
    kernel: Kernel,
    array_files: ArrayOptions,
    /// The contents of `array_files`, or `None` while they are loading.
    loaded_arrays: Option<Result<LoadedArrays>>,
    /// Whether a run has terminated. Until then the kernel may hang, so no other job is scheduled for it.
    has_terminated: bool,
}

impl AppState {
    fn apply_image_input(&self, settings: Settings) -> Settings {
        match &self.blur_image {
            Some(image) if self.session.view_state.active_view == View::Blur => settings.with_image(image),
            _ => settings,
        }
    }

    fn build_kernel_settings(&self, user_kernel: &UserKernel, kernel: Kernel) -> Settings {
        let mut settings = user_kernel.build_settings(self.session.get_active_settings(), kernel);
        if let Some(Ok((overrides, size))) =
            self.submitted_kernels.get(&user_kernel.id.0).and_then(|submitted| submitted.loaded_arrays.as_ref())
        {
            (settings.problem.array_overrides, settings.problem.size) =
                (overrides.clone(), size.unwrap_or(settings.problem.size));
        }
        self.apply_image_input(settings)
    }

    /// Returns the settings of the selected built-in variant, with `blur_image` as input in the Blur view.
    pub(crate) fn get_builtin_settings(&self) -> Settings {
        self.apply_image_input(self.session.get_active_settings().clone())
    }

    /// Returns the settings of the selected variant with the editor's current source.
    pub(crate) fn get_editor_settings(&self) -> Settings {
        self.session.get_selected_kernel().map_or_else(
            || self.get_builtin_settings(),
            |user_kernel| self.build_kernel_settings(user_kernel, Kernel::new(&user_kernel.source)),
        )
    }

    /// Returns the selected kernel's language, which is WGSL for a variant with no CUDA source.
    pub(crate) fn get_selected_language(&self) -> Language {
        self.get_editor_settings().get_kernel().map(Kernel::detect_language).unwrap_or_default()
    }

    pub(crate) fn get_terminology(&self) -> &'static ExecutionModelTerms {
        self.get_selected_language().get_terms()
    }

    /// Returns the settings that the sidebar controls display: those of the editor's source if it compiles, otherwise
    /// those of the last submitted source or the built-in variant.
    pub(crate) fn get_control_settings(&self) -> Settings {
        let editor_settings = self.get_editor_settings();
        if editor_settings.get_kernel().is_some_and(|kernel| kernel.check_source().is_ok()) {
            return editor_settings;
        }
        self.get_selected_settings().unwrap_or_else(|| self.get_builtin_settings())
    }

    fn get_submitted_settings(&self, user_kernel: &UserKernel) -> Option<Settings> {
        let submitted = self
            .submitted_kernels
            .get(&user_kernel.id.0)
            .filter(|submitted| matches!(submitted.loaded_arrays, Some(Ok(_))))?;
        Some(self.build_kernel_settings(user_kernel, submitted.kernel.clone()))
    }

    /// Returns the settings with which the selected variant runs. `None` for a user kernel until Run is pressed.
    pub fn get_selected_settings(&self) -> Option<Settings> {
        self.session
            .get_selected_kernel()
            .map_or_else(|| Some(self.get_builtin_settings()), |user_kernel| self.get_submitted_settings(user_kernel))
    }

    /// Returns the measurement job of the selected variant.
    pub fn get_selected_job(&self) -> Option<Job> {
        Some(Job::Measure(self.get_selected_settings()?.resolve_defaults(&self.gpu.capabilities)))
    }

    /// Returns whether `user_kernel` has been submitted with Run.
    pub(crate) fn is_submitted(&self, user_kernel: &UserKernel) -> bool {
        self.submitted_kernels.contains_key(&user_kernel.id.0)
    }

    fn has_terminated(&self, user_kernel: &UserKernel) -> bool {
        self.submitted_kernels.get(&user_kernel.id.0).is_some_and(|submitted| submitted.has_terminated)
    }

    /// Returns whether the selected variant can be timed. For a user kernel, requests a `Job::Validate` and returns
    /// false until that job finishes without `Error::KernelAborted`.
    pub(crate) fn check_kernel_termination(&mut self) -> bool {
        let (Some(user_kernel), Some(Job::Measure(resolved))) =
            (self.session.get_selected_kernel(), self.get_selected_job())
        else {
            return true;
        };
        let Some(submitted) =
            self.submitted_kernels.get_mut(&user_kernel.id.0).filter(|submitted| !submitted.has_terminated)
        else {
            return true;
        };
        let (validation_job, cache) = (Job::Validate(resolved), &self.scheduler.preview_worker.cache);
        submitted.has_terminated = cache.is_job_finished(&validation_job)
            && !matches!(cache.get_error(&validation_job), Some(Error::KernelAborted(_)));
        self.scheduler.requested_jobs.push(validation_job);
        submitted.has_terminated
    }

    /// Returns the selected variant's measurement or, until that is available, the result of its first validation run.
    pub fn get_selected_result(&self) -> Option<Result<&Measurement>> {
        let resolved = self.get_selected_settings()?.resolve_defaults(&self.gpu.capabilities);
        let sources = [
            (&self.scheduler.measurement_worker.cache, Job::Measure(resolved.clone())),
            (&self.scheduler.preview_worker.cache, Job::Validate(resolved)),
        ];
        sources
            .iter()
            .find_map(|(cache, job)| cache.get_measurement(job).map(Ok).or(cache.get_error(job).cloned().map(Err)))
    }

    /// Builds the plotted experiment: the selected variant plus the other visible user kernels.
    pub(crate) fn build_experiment(&self) -> Experiment {
        let (state, selected_id) =
            (&self.session.view_state, self.session.get_selected_kernel().map(|user_kernel| user_kernel.id.0));
        let settings = self.get_selected_settings().unwrap_or_else(|| self.get_builtin_settings());
        let other_kernels = self.session.iter_listed_kernels().filter(|user_kernel| {
            !user_kernel.is_hidden && Some(user_kernel.id.0) != selected_id && self.has_terminated(user_kernel)
        });
        let mut comparison_settings: Vec<_> =
            other_kernels.filter_map(|user_kernel| self.get_submitted_settings(user_kernel)).collect();
        comparison_settings.retain(|other| {
            other.get_workload() == settings.get_workload() && other.problem.size == settings.problem.size
        });
        // Add a built-in baseline if the selected user kernel has no other kernel to be compared with.
        if settings.user_kernel.is_some() && comparison_settings.is_empty() && settings.get_workload().has_reference() {
            let baseline_id =
                settings.get_workload().get_solution_variant().map_or(&*settings.variant_id, |solution| solution.id);
            comparison_settings.push(settings.without_user_kernel().with_variant(baseline_id));
        }
        let plot = if state.active_view == View::Blur { &state.blur_plot } else { &state.experiment.plot };
        let mut experiment = Experiment {
            settings,
            plot: plot.clone(),
            metric: state.experiment.metric,
            compared_settings: comparison_settings,
        };
        experiment.reset_invalid_plot();
        experiment
    }

    /// Starts the child processes for `kernel` before its first job.
    pub(crate) fn prestart_child_processes(&self, kernel: &Kernel) {
        for worker in [&self.scheduler.measurement_worker, &self.scheduler.preview_worker] {
            let kernel = kernel.clone();
            worker.push_priority_task(move |runner| runner.prestart_child(&kernel));
        }
    }

    /// Submits the selected kernel's current source for validation and timing. Later slider changes apply to the
    /// submitted source.
    pub fn run_user_kernel(&mut self) {
        let Some(user_kernel) = self.session.get_selected_kernel().cloned() else { return };
        self.save_session_before_run();
        let kernel = Kernel::new(&user_kernel.source);
        for worker in [&mut self.scheduler.measurement_worker, &mut self.scheduler.preview_worker] {
            worker.cache.invalidate_jobs(|job| job.get_user_kernel() == Some(&kernel));
        }
        self.prestart_child_processes(&kernel);
        let files = ArrayOptions::from_named_files(&user_kernel.input_paths, &user_kernel.expected_paths);
        let has_files = files != ArrayOptions::default() && user_kernel.get_workload().has_kernel_defined_arrays();
        if has_files {
            let (settings, files) =
                (user_kernel.build_settings(self.session.get_active_settings(), kernel.clone()), files.clone());
            self.tasks.spawn_task(QuitPolicy::Detach, move || {
                let loaded_arrays = settings.get_signature().and_then(|signature| files.bind_arrays(&signature));
                Ok(TaskEvent::ArraysLoaded(user_kernel.id, files.into(), loaded_arrays.into()))
            });
        }
        self.submitted_kernels.insert(
            user_kernel.id.0,
            SubmittedKernel {
                kernel,
                array_files: files,
                loaded_arrays: (!has_files).then(|| Ok(LoadedArrays::default())),
                has_terminated: false,
            },
        );
        self.scheduler.is_paused = false;
    }

    /// Stores `loaded_arrays` for the kernel `id`, unless its files changed while they were loading.
    pub(crate) fn store_loaded_arrays(&mut self, id: u64, files: &ArrayOptions, loaded_arrays: Result<LoadedArrays>) {
        if let Some(submitted) = self.submitted_kernels.get_mut(&id).filter(|submitted| submitted.array_files == *files)
        {
            submitted.loaded_arrays = Some(loaded_arrays);
        }
    }

    /// Returns the error from loading the selected kernel's array files, if any.
    pub(crate) fn get_array_file_error(&self) -> Option<&Error> {
        self.submitted_kernels.get(&self.session.get_selected_kernel()?.id.0)?.loaded_arrays.as_ref()?.as_ref().err()
    }

    /// Switches the problem size between 1D and 2D to match the selected kernel's indexing.
    pub(crate) fn fit_size_to_kernel(&mut self) {
        let settings = self.get_control_settings();
        let is_inferred = settings.get_workload().has_kernel_defined_arrays()
            && settings.get_kernel().is_some_and(|kernel| !kernel.has_script());
        let Some(Ok(signature)) = is_inferred.then(|| settings.get_signature()) else { return };
        let size = &mut self.session.get_active_settings_mut().problem.size;
        let is_non_square_default = signature.is_square && *size == SizeRange::IMAGE.default_size;
        if signature.is_2d != size.y.is_some() || is_non_square_default {
            *size = signature.get_size_range().default_size;
        }
    }
}
