//! The `gpulab list` and `gpulab info` commands, which describe workloads and adapters.

mod info_file;
mod list_file;

use super::CommandStatus;
use super::console::{Console, print_stdout};
use crate::base::Result;
use crate::base::error::bail_invalid;
use crate::base::table::TextTable;
use crate::gpu::{self, Gpu};
use crate::io::files;
use crate::jobs::{self, ChildConfig, Job, ResultCache};
use crate::launch::Language;
use crate::measure::{MachineInfo, TimeBudget};
use crate::output::export;
use crate::workloads::{self, Settings, Workload, exercise};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct ListCommand {
    /// Print JSON instead of text
    #[arg(long = "json")]
    #[arg(id = "json")]
    is_json_output: bool,
    /// Print one variant's kernel file, as a starting point for --kernel
    #[arg(long = "source", value_name = "WORKLOAD/VARIANT", conflicts_with = "json")]
    #[arg(id = "source")]
    source_variant: Option<String>,
    /// With --source or --exercise: the language of the file
    #[arg(long, value_enum, default_value_t)]
    language: Language,
    /// Print the starter of an exercise, or of the first exercise on a workload
    #[arg(long, value_name = "EXERCISE|WORKLOAD", conflicts_with_all = ["json", "source"])]
    exercise: Option<String>,
}

impl ListCommand {
    pub fn execute_command(self) -> Result<CommandStatus> {
        if let Some(name) = &self.source_variant {
            let without_variant = (&name[..], None);
            let split = name.rsplit_once('/').filter(|_| files::get_extension(name.as_ref()) != "toml");
            let (id, variant) = split.map_or(without_variant, |(id, variant)| (id, Some(variant)));
            let settings = Settings::new(&workloads::find_or_open_workload(id.as_ref())?);
            return print_stdout(
                self.get_kernel_source(&settings.with_variant(variant.unwrap_or(&settings.variant_id)))?,
            );
        }
        if let Some(name) = &self.exercise {
            let workload = workloads::find_or_open_workload(name.as_ref())?;
            let Some(exercise) =
                workload.get_exercise().map(|_| &workload).or(find_workload_exercises(&workload).next())
            else {
                bail_invalid!("{name} has no exercise: `gpulab list` lists the available exercises");
            };
            let starter = self.get_kernel_source(&Settings::new(exercise))?;
            return print_stdout(format!("{}\n{starter}", jobs::format_exercise_statement(exercise)));
        }
        if self.is_json_output {
            return print_stdout(export::to_json_string(&list_file::build_list_json())?);
        }
        let mut sections: Vec<_> =
            workloads::list_workloads().iter().map(|workload| format_workload(workload)).collect();
        sections.push(format_exercise_ids());
        print_stdout(sections.join("\n\n"))
    }

    fn get_kernel_source(&self, settings: &Settings) -> Result<String> {
        let settings = settings.clone_and_modify(|settings| settings.language = self.language);
        let name = format!("{}/{}", settings.get_workload().id, settings.variant_id);
        settings.validate_input_and_size()?;
        match settings.get_kernel() {
            None => bail_invalid!("{name} runs on the CPU, and has no WGSL"),
            Some(kernel) if kernel.detect_language() != self.language && !self.language.is_wgsl() => {
                bail_invalid!("{name} has no CUDA source: omit --language")
            }
            Some(kernel) => Ok(kernel.get_text().trim_end().to_owned()),
        }
    }
}

/// Returns the built-in exercises that are based on `base_workload`.
fn find_workload_exercises(base_workload: &Workload) -> impl Iterator<Item = &'static Arc<Workload>> {
    exercise::library::list_built_in_exercises().iter().filter(move |workload| {
        workload
            .get_exercise()
            .is_some_and(|exercise| exercise.base_workload.is_some_and(|base| **base == *base_workload))
    })
}

fn format_exercise_ids() -> String {
    let ids: Vec<_> =
        exercise::library::list_built_in_exercises().iter().map(|exercise| exercise.id.as_str()).collect();
    let wrap_options =
        textwrap::Options::new(100).subsequent_indent("  ").word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&format!("exercises: {}", ids.join(", ")), wrap_options)
}

fn format_workload(workload: &Workload) -> String {
    let parameters: Vec<_> = workload
        .list_all_parameters()
        .iter()
        .map(|parameter| format!("{}={} ({} to {})", parameter.name, parameter.default, parameter.min, parameter.max))
        .collect();
    let parameters =
        if parameters.is_empty() { String::new() } else { format!("\n  parameters  {}", parameters.join(", ")) };
    format!(
        "{}: {}\n  variants    {}{parameters}",
        workload.id,
        workload.formula,
        workload.list_variant_ids().collect::<Vec<_>>().join(", ")
    )
}

#[derive(clap::Args)]
pub struct InfoCommand {
    /// Print JSON instead of tables
    #[arg(long = "json")]
    #[arg(id = "json")]
    is_json_output: bool,
    /// Also measure bandwidth, arithmetic, launch latency and transfers
    #[arg(long = "measure")]
    #[arg(id = "measure")]
    should_measure_ceilings: bool,
}

impl InfoCommand {
    pub fn execute_command(self, console: &Console) -> Result<CommandStatus> {
        let mut runner = console.create_runner(TimeBudget::TERMINAL, ChildConfig::default())?;
        let mut cache = ResultCache::default();
        for job in [Job::Probe].into_iter().chain(self.should_measure_ceilings.then_some(Job::MeasureCeilings)) {
            let output = runner.execute_job(&job, &mut |_| {})?;
            cache.insert(job, Ok(output));
        }
        let gpu = runner.benchmarker.get_gpu();
        if self.is_json_output {
            return print_stdout(export::to_json_string(&info_file::build_info_json(gpu, &cache))?);
        }
        let mut sections = vec![build_adapter_table(gpu).to_string(), build_property_table(gpu, &cache).to_string()];
        if let Some(ceilings) = cache.get_ceilings() {
            sections.push(ceilings.to_table().to_string());
        }
        if let Some(behavior) = cache.get_out_of_bounds_behavior() {
            let hardware = MachineInfo::from_gpu(gpu).describe_hardware();
            sections.push(format!("{hardware}\n{}", behavior.format_explanation()));
        }
        print_stdout(sections.join("\n\n"))
    }
}

fn build_adapter_table(gpu: &Gpu) -> TextTable {
    let rows = gpu::list_adapters(gpu).into_iter().map(|adapter| {
        let status = if adapter == gpu.info { "in use" } else { "" };
        [adapter.format_label(), adapter.device_type, adapter.driver, status.to_owned()]
    });
    TextTable::new(&["Adapter", "Kind", "Driver", ""]).with_rows(rows)
}

fn build_property_table(gpu: &Gpu, cache: &ResultCache) -> TextTable {
    let properties = gpu.list_properties(cache.get_subgroup_width()).into_iter();
    let rows = properties.map(|property| [property.name.to_owned(), property.value, property.description.to_owned()]);
    TextTable::new(&["Limit or feature", "Here", "Meaning"]).with_rows(rows)
}
