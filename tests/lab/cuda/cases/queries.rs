//! Evaluates the query of a `QUERY == PATTERN` or `QUERY != PATTERN` directive to text.

use gpulab::base::Error;
use gpulab::launch::LaunchPlan;

use super::*;

/// Formats `error` with its category as a prefix.
pub fn format_error(error: Error) -> String {
    match error {
        Error::Shader(diagnostic) => {
            let category = if diagnostic.is_unsupported { "unsupported" } else { "error" };
            let help = diagnostic.help.map(|help| format!(". {help}")).unwrap_or_default();
            format!("{category} at line {}: {}{help}", diagnostic.line, diagnostic.message)
        }
        Error::KernelFault(_) => format!("kernel fault: {error}"),
        Error::UnknownLaunch { .. } => format!("unknown launch: {error}"),
        Error::MissingParameters(names) => format!("missing parameters: {}", names.join(", ")),
        _ if error.is_skip() => format!("skipped: {error}"),
        _ => format!("other error: {error}"),
    }
}

fn format_array(words: &[u32], element_format: &str) -> String {
    let elements: Vec<_> = match element_format {
        "u32" => words.iter().map(u32::to_string).collect(),
        "hex" => words.iter().map(|word| format!("{word:08x}")).collect(),
        "f64" => bytemuck::pod_collect_to_vec::<u32, f64>(words).iter().map(f64::to_string).collect(),
        _ => panic!("unknown output format `{element_format}`"),
    };
    elements.join(" ")
}

impl CaseState<'_> {
    pub fn has_feature(&mut self, feature: &str) -> bool {
        let capabilities = &self.get_benchmarker().get_gpu().capabilities;
        match feature {
            "subgroup-width-32" => capabilities.subgroup_width == Some(32),
            "64-bit-atomics" => capabilities.has_64_bit_atomics,
            _ => panic!("unknown feature `{feature}`"),
        }
    }

    fn build_plan(&self) -> Result<LaunchPlan> {
        build_plan(&self.settings, &self.capabilities)
    }

    fn run_kernel(&mut self) -> Result<(Measurement, Vec<u32>)> {
        let settings = self.settings.clone();
        run_kernel(self.get_benchmarker(), &settings)
    }

    pub fn evaluate_query(&mut self, query: &str) -> Result<String> {
        Ok(match query.split_once(' ').unwrap_or((query, "")) {
            ("plan", "") => self.build_plan().map(|_| "ok".to_owned())?,
            ("wgsl", "") => self.build_plan()?.get_shader().source.to_string(),
            ("dispatch", "") => {
                let launch_plan = self.build_plan()?;
                let (dispatch, _) = launch_plan.plan.iter_dispatches().next().unwrap();
                format!("grid {:?}, block {:?}", dispatch.grid, dispatch.workgroup_size)
            }
            ("workgroup-counts", "") => format!("{:?}", self.build_plan()?.grid.workgroup_counts),
            ("launch-note", "") => self.build_plan()?.notes[0].to_string(),
            ("proven-indices", "") => self.build_plan()?.has_proven_indices().to_string(),
            ("guard-hint", "") => self.settings.get_kernel().unwrap().diagnose_guard_control().unwrap().reason,
            ("run", "") => self.run_kernel().map(|_| "ok".to_owned())?,
            ("output", element_format) => format_array(&self.run_kernel()?.1, element_format),
            ("printf", "") => self.run_kernel()?.0.launch.printf_output,
            ("note", "") => self.run_kernel()?.0.note.unwrap_or("none".to_owned()),
            ("correct", "") => {
                self.run_kernel()?.0.validation.is_correct.expect("the workload has no reference").to_string()
            }
            ("findings", "") => {
                let settings = self.settings.clone();
                let findings = list_findings(self.get_benchmarker(), &settings);
                if findings.is_empty() { "none".to_owned() } else { findings.join(", ") }
            }
            ("gpulab", arguments) => {
                let output = TestDirectory::with_file("k.cu", self.get_source()).run_gpulab(arguments);
                format!("exit {}: {}", output.exit_code, output.stdout)
            }
            _ => panic!("unknown query `{query}`"),
        })
    }
}
