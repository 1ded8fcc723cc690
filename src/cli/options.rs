//! Command-line options that describe a measurement, and their conversion to `Settings`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::value_lists::{expand_grid, parse_value_list};
use crate::base::error::bail_invalid;
use crate::base::extent::{parse_workgroup_grid, strip_thousands_separators};
use crate::base::remedy::SHARED_BYTES_PARAMETER;
use crate::base::sizes::SizeRange;
use crate::base::{Error, Extent, Result};
use crate::io::files;
use crate::jobs::{ChildConfig, JobRunner};
use crate::launch::Language;
use crate::measure::{Benchmarker, TimeBudget};
use crate::output::figure::Metric;
use crate::workloads::{self, ArrayOptions, Settings, Tolerance, Workload};

#[derive(Clone, Debug, clap::Args)]
pub struct MeasurementOptions {
    /// Variants to run: ids from `gpulab list`, `all` or `best` [default: the workload's default variant, then the CPU]
    #[arg(long = "variant", value_delimiter = ',', value_name = "ID")]
    #[arg(id = "variant")]
    pub variant_ids: Vec<String>,
    /// Elements (1000003, 64k, 16Mi), a square matrix's dimension, or WxH. In a sweep, a list or a doubling range:
    /// 1k..16M
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    pub size: Option<String>,
    /// Threads in a workgroup, or WxH. In a sweep, a list or a range [default: the size that the kernel declares]
    #[arg(long = "workgroup", value_name = "W", allow_hyphen_values = true)]
    #[arg(id = "workgroup")]
    pub workgroup_size: Option<String>,
    /// Disable the kernel's bounds guard
    #[arg(long)]
    no_guard: bool,
    /// Allocate no redzone after the arrays, to see how the driver handles out-of-bounds writes
    #[arg(long = "exact-fit")]
    #[arg(id = "exact_fit")]
    no_redzone: bool,
    /// Seed of the random inputs
    #[arg(long, default_value_t = 1, value_name = "S")]
    seed: u64,
    /// Use the workload's Nth edge case instead of the default input; `gpulab check` reports N
    #[arg(long, value_name = "N")]
    edge_case: Option<usize>,
    /// Set a workload parameter, or a uniform or an override of your kernel. In a sweep, VALUE may be a list or a range
    #[arg(long = "set", value_name = "NAME=VALUE")]
    #[arg(id = "knobs")]
    parameters: Vec<String>,
    /// Run this kernel file instead of the variant that --variant names. May repeat
    #[arg(long = "kernel", value_name = "FILE")]
    #[arg(id = "kernel")]
    pub kernel_paths: Vec<PathBuf>,
    /// The kernel language: cuda runs the CUDA source of each built-in variant that has one
    #[arg(long, value_enum, default_value_t)]
    language: Language,
    /// For a CUDA kernel that no host function launches: its extern __shared__ memory
    #[arg(long = "shared", value_name = "BYTES")]
    #[arg(id = "shared")]
    shared_memory_bytes: Option<String>,
    /// The entry point, or in CUDA the kernel or host function, as in "reduce<256>" [default: main, solve, or the only one]
    #[arg(long = "entry", value_name = "NAME")]
    #[arg(id = "entry")]
    entry_point: Option<String>,
    /// For custom with no launch script: the workgroups to launch [default: a thread for each element]
    #[arg(long = "groups", value_name = "X[xY[xZ]]", value_parser = parse_workgroup_grid)]
    #[arg(id = "groups")]
    workgroup_counts: Option<[u32; 3]>,
    /// The floating-point tolerance, as a fraction of the value's magnitude or of the median magnitude [default: 1e-4]
    #[arg(long, value_name = "FRACTION")]
    tolerance: Option<Tolerance>,
    /// For custom: run N times, feeding the output back
    #[arg(long = "passes", value_name = "N")]
    #[arg(id = "passes")]
    pass_count: Option<u32>,
    #[command(flatten)]
    timeout: TimeoutOption,
    /// Write the inputs and each variant's output to DIR, for NumPy
    #[arg(long = "dump", value_name = "DIR")]
    #[arg(id = "dump")]
    dump_directory: Option<PathBuf>,
    #[command(flatten)]
    pub array_options: ArrayOptions,
    /// The path of the exercise file, if the workload argument is one.
    #[arg(skip)]
    exercise: Option<PathBuf>,
}

#[derive(Clone, Debug, clap::Args)]
pub struct TimeoutOption {
    /// The timeout, in seconds, for one measurement of your own kernel
    #[arg(long = "deadline", value_name = "SECONDS", default_value_t = ChildConfig::DEFAULT_TIMEOUT_SECONDS.into())]
    seconds: f64,
}

impl TimeoutOption {
    pub fn build_child_config(&self) -> Result<ChildConfig> {
        let Ok(timeout) = Duration::try_from_secs_f64(self.seconds) else {
            bail_invalid!("--deadline takes a number of seconds")
        };
        Ok(ChildConfig { timeout, ..ChildConfig::default() })
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Plot")]
pub struct PlotOptions {
    /// One of the window's plots, over its default range: size, workgroup, versions, map, roofline, puzzle, or a
    /// parameter name
    #[arg(long = "plot", value_name = "NAME")]
    #[arg(id = "plot")]
    pub plot_name: Option<String>,
    /// The metric on the plot's value axis
    #[arg(long = "y", value_name = "Y", value_enum, default_value_t)]
    #[arg(id = "y")]
    pub metric: Metric,
}

/// A variant to run. `is_explicit` is false if the variant was only implied, as by `all`.
pub struct VariantSelection {
    pub id: String,
    pub is_explicit: bool,
}

impl MeasurementOptions {
    pub fn create_runner(&self, console: &super::console::Console, budget: TimeBudget) -> Result<JobRunner> {
        let child_config = self.timeout.build_child_config()?;
        if let Some(directory) = &self.dump_directory {
            files::create_directory(directory)?;
        }
        let mut runner = console.create_runner(budget, child_config)?;
        runner.benchmarker.array_dump = self.dump_directory.clone().map(|directory| crate::measure::ArrayDump {
            output_directory: directory,
            input_paths: self.list_input_paths(),
        });
        Ok(runner)
    }

    /// Returns the paths of the kernel, exercise and array files that the options refer to.
    pub fn list_input_paths(&self) -> Vec<PathBuf> {
        self.kernel_paths.iter().chain(&self.exercise).cloned().chain(self.array_options.list_input_paths()).collect()
    }

    /// Resolves a command's first positional `argument` to a workload. A kernel path is shorthand for `custom --kernel
    /// FILE`.
    pub fn resolve_workload(&mut self, argument: &str) -> Result<Arc<Workload>> {
        let path = Path::new(argument);
        if files::get_extension(path) == "toml" {
            self.exercise = Some(path.to_owned());
        } else if workloads::find_workload(argument).is_err() && (path.extension().is_some() || path.is_file()) {
            self.kernel_paths.insert(0, path.to_owned());
            return workloads::find_workload("custom");
        }
        workloads::find_or_open_workload(path)
    }

    /// Returns the Cartesian product of the option values for each kernel, on the first variant in `--variant`. The
    /// result is never empty. `default_size` supplies the size if `--size` is absent.
    pub fn build_settings_grid(
        &self,
        workload: &Arc<Workload>,
        default_size: fn(&SizeRange) -> Extent,
    ) -> Result<Vec<Settings>> {
        let mut grid = self.build_base_settings(workload, default_size)?;
        // Each dimension doubles until it reaches the same dimension of `end`.
        let double_size = |size: Extent, end: Extent| {
            let [x, y] = [0, 1].map(|axis| size.to_array()[axis].saturating_mul(2).min(end.to_array()[axis]));
            Extent { x, y: end.y.and(Some(y)) }
        };
        if let Some(text) = &self.size {
            let sizes = parse_value_list(text, str::parse, double_size)?;
            for Settings { problem, .. } in
                grid.iter().filter(|settings| !settings.problem.array_overrides.inputs.is_empty())
            {
                if let Some(size) = sizes.iter().find(|size| size.get_area() != problem.size.get_area()) {
                    bail_invalid!(
                        "the first input has {} elements, and --size is {size}: omit --size",
                        problem.size.get_area()
                    );
                }
            }
            grid = expand_grid(&grid, &sizes, Settings::with_size)?;
        }
        if let Some(text) = &self.workgroup_size {
            grid =
                expand_grid(&grid, &parse_value_list(text, str::parse, double_size)?, Settings::with_workgroup_size)?;
        }
        let shared_assignment =
            self.shared_memory_bytes.as_ref().map(|bytes| format!("{SHARED_BYTES_PARAMETER}={bytes}"));
        for assignment in self
            .parameters
            .iter()
            .cloned()
            .chain(self.pass_count.map(|pass_count| format!("passes={pass_count}")))
            .chain(shared_assignment)
        {
            grid = apply_assignment(&grid, &assignment)?;
        }
        for id in self.variant_ids.iter().filter(|id| !is_variant_keyword(id)) {
            grid[0].with_variant(id).validate_input()?;
        }
        for settings in &grid {
            settings.validate_input()?;
        }
        // A sweep skips sizes over the limit. The limit is an error only if every size exceeds it.
        if grid.iter().all(|settings| settings.validate_input_and_size().is_err()) {
            grid[0].validate_input_and_size()?;
        }
        Ok(grid)
    }

    /// Returns one `Settings` for each kernel. Fails if an option has a list or a range.
    pub fn build_kernel_settings(
        &self,
        workload: &Arc<Workload>,
        default_size: fn(&SizeRange) -> Extent,
    ) -> Result<Vec<Settings>> {
        // Lists are not allowed here, so a comma is a thousands separator.
        let options = Self {
            size: self.size.as_deref().map(strip_thousands_separators),
            workgroup_size: self.workgroup_size.as_deref().map(strip_thousands_separators),
            parameters: self.parameters.iter().map(|assignment| strip_thousands_separators(assignment)).collect(),
            ..self.clone()
        };
        let grid = options.build_settings_grid(workload, default_size)?;
        if grid.len() > self.kernel_paths.len().max(1) {
            bail_invalid!("this takes one value for each option: `gpulab sweep` takes lists and ranges");
        }
        Ok(grid)
    }

    /// Returns the only `Settings`. Fails if `--kernel` is passed more than once.
    pub fn build_single_settings(
        &self,
        workload: &Arc<Workload>,
        default_size: fn(&SizeRange) -> Extent,
    ) -> Result<Settings> {
        match <[Settings; 1]>::try_from(self.build_kernel_settings(workload, default_size)?) {
            Ok([settings]) => Ok(settings),
            Err(_) => bail_invalid!("this command takes one kernel: give --kernel once"),
        }
    }

    /// Returns the settings of each kernel file, or of the built-in variant, before lists and ranges are expanded.
    fn build_base_settings(
        &self,
        workload: &Arc<Workload>,
        default_size: fn(&SizeRange) -> Extent,
    ) -> Result<Vec<Settings>> {
        let mut base = Settings::new(workload).with_size(default_size(&workload.size_range));
        (base.problem.seed, base.problem.edge_case_number, base.problem.tolerance) =
            (self.seed, self.edge_case, self.tolerance);
        (base.launch_options.is_guard_enabled, base.launch_options.is_redzone_disabled) =
            (!self.no_guard, self.no_redzone);
        (base.launch_options.entry_point, base.launch_options.workgroup_counts, base.language) =
            (self.entry_point.clone(), self.workgroup_counts, self.language);
        if let Some(id) = self.variant_ids.first().filter(|id| !is_variant_keyword(id)) {
            base.variant_id.clone_from(id);
        }
        if !workload.has_kernel_defined_arrays() && self.array_options != ArrayOptions::default() {
            bail_invalid!(
                "--input, --expect, --zero and --length are for the custom workload: {} has its own",
                workload.id
            );
        }
        if !self.kernel_paths.is_empty()
            && (base.get_cpu_variant().is_some() || self.variant_ids.first().is_some_and(|id| id == "best"))
        {
            bail_invalid!(
                "--kernel replaces one GPU variant: name that first, as in --variant {}",
                workload.default_variant_id
            );
        }
        let mut base_settings = if self.kernel_paths.is_empty() { vec![base.clone()] } else { Vec::new() };
        for (path, name) in self.kernel_paths.iter().zip(files::compute_unique_names(&self.kernel_paths)) {
            let settings = base.with_user_kernel(&crate::launch::read_source(path, files::read_code)?);
            if let Some(user_kernel) = &settings.user_kernel {
                user_kernel.check_source().map_err(|error| add_source_location(error, path))?;
            }
            // A kernel name must not equal a variant id or contain a path separator.
            let name = if workload.list_variant_ids().any(|id| id == name) {
                files::get_file_name(path)
            } else {
                name.replace('/', "-")
            };
            base_settings
                .push(Settings { user_kernel_name: (self.kernel_paths.len() > 1).then_some(name), ..settings });
        }
        let is_inferred = |settings: &Settings| {
            workload.has_kernel_defined_arrays()
                || settings
                    .user_kernel
                    .as_ref()
                    .is_some_and(|user_kernel| user_kernel.detect_language() == Language::Cuda)
        };
        if (self.entry_point.is_some() || self.workgroup_counts.is_some()) && !base_settings.iter().all(is_inferred) {
            bail_invalid!(
                "--entry and --groups are for the custom workload, or a CUDA file: {} has its own launch",
                workload.id
            );
        }
        for settings in base_settings.iter_mut().filter(|_| workload.has_kernel_defined_arrays()) {
            let signature = settings.get_signature()?;
            let (overrides, size) = self.array_options.bind_arrays(&signature)?;
            let fallback_size = default_size(&signature.get_size_range());
            (settings.problem.array_overrides, settings.problem.size) = (overrides, size.unwrap_or(fallback_size));
        }
        Ok(base_settings)
    }

    /// Adds the kernel's path and source excerpt to a shader `error`, if there is exactly one kernel file.
    pub fn add_source_location(&self, error: Error) -> Error {
        if let [path] = &self.kernel_paths[..] { add_source_location(error, path) } else { error }
    }

    /// Returns the variants to run, in order. `best` benchmarks the candidate variants at `settings`.
    pub fn select_variants(&self, settings: &Settings, benchmarker: &mut Benchmarker) -> Result<Vec<VariantSelection>> {
        let workload = settings.get_workload();
        let make_selection = |id: &str, is_explicit| VariantSelection { id: id.to_owned(), is_explicit };
        let mut selections: Vec<VariantSelection> = Vec::new();
        if self.variant_ids.is_empty() {
            selections.push(make_selection(workload.default_variant_id, true));
            selections.extend(workload.cpu_variants.iter().map(|variant| make_selection(variant.id, false)));
        }
        for id in &self.variant_ids {
            let expanded = match id.as_str() {
                "all" => workload
                    .list_variant_ids()
                    .map(|id| make_selection(id, self.variant_ids.iter().any(|requested_id| requested_id == id)))
                    .collect(),
                "best" => vec![make_selection(benchmarker.find_fastest_variant(settings)?, true)],
                id => vec![make_selection(id, true)],
            };
            for candidate in expanded {
                if selections.iter().all(|existing| existing.id != candidate.id) {
                    selections.push(candidate);
                }
            }
        }
        Ok(selections)
    }
}

/// Prefixes a shader `error` with `path` and appends its source excerpt. Other errors are returned unchanged.
pub fn add_source_location(error: Error, path: &Path) -> Error {
    match error {
        Error::Shader(diagnostic) => Error::InvalidInput(
            format!("{}, {diagnostic}\n{}", path.display(), diagnostic.excerpt).trim_end().to_owned(),
        ),
        other => other,
    }
}

/// Returns the Cartesian product of `grid` and the values in `assignment` (`NAME=VALUES`). At least one kernel in
/// `grid` must have the parameter `NAME`.
pub fn apply_assignment(grid: &[Settings], assignment: &str) -> Result<Vec<Settings>> {
    let Some((name, text)) = assignment.split_once('=') else {
        bail_invalid!("--set takes NAME=VALUE, not `{assignment}`")
    };
    let name = name.trim();
    let parameter =
        grid.iter().find(|settings| settings.find_parameter(name).is_ok()).unwrap_or(&grid[0]).find_parameter(name)?;
    let parse_value = |text: &str| {
        let parse_bool = || text.trim().parse::<bool>().ok().map(f64::from);
        let parse_size = || text.parse::<Extent>().ok().map(|parse_size| parse_size.get_area() as f64);
        let Some(value) = text.trim().parse().ok().or_else(parse_bool).or_else(parse_size) else {
            bail_invalid!("`{text}` is not a number: {name} takes {} to {}", parameter.min, parameter.max);
        };
        parameter.validate_value(value).map(|()| value)
    };
    let double_value = |value: f64, _| if value > 0.0 { 2.0 * value } else { 1.0 };
    expand_grid(grid, &parse_value_list(text, parse_value, double_value)?, |settings, value| {
        settings.with_parameter(name, value)
    })
}

fn is_variant_keyword(id: &str) -> bool {
    id == "all" || id == "best"
}
