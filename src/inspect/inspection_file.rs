//! The JSON format of an `Inspection`, without the data that only figures use. `tests/fixtures/inspection.json`
//! verifies that the serialized keys do not change.

use serde::Serialize;
use serde_json::Value;

use super::{AccessKind, Finding, Inspection, SiteStats};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct InspectionFile<'a> {
    #[serde(rename = "format")]
    format_version: u32,
    findings: Vec<FindingRecord<'a>>,
    sites: Vec<SiteRecord<'a>>,
    #[serde(rename = "remarks")]
    notes: &'a [String],
    #[serde(rename = "unrecorded")]
    coverage_notes: Vec<&'a str>,
    #[serde(rename = "complete")]
    is_complete: bool,
    #[serde(rename = "events")]
    event_count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<ThreadStepRecord>>,
}

#[derive(Serialize)]
struct FindingRecord<'a> {
    kind: &'static str,
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    other_line: Option<usize>,
    message: &'a str,
}

impl<'a> From<&'a Finding> for FindingRecord<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self {
            kind: finding.kind.get_id(),
            line: finding.line,
            other_line: finding.other_line,
            message: &finding.message,
        }
    }
}

#[derive(Serialize)]
struct SiteRecord<'a> {
    line: usize,
    #[serde(rename = "buffer")]
    buffer_name: &'a str,
    #[serde(rename = "access")]
    access_kind: &'static str,
    sectors_per_request: Option<f64>,
    #[serde(rename = "bytes_used")]
    used_byte_fraction: Option<f64>,
    bank_conflict_ways: Option<u32>,
    #[serde(rename = "active_lanes")]
    active_lane_fraction: f64,
    #[serde(rename = "requests")]
    request_count: u64,
    #[serde(rename = "words")]
    width_words: u32,
}

impl<'a> From<&'a SiteStats> for SiteRecord<'a> {
    fn from(site: &'a SiteStats) -> Self {
        Self {
            line: site.line,
            buffer_name: &site.buffer_name,
            access_kind: match site.access_kind {
                AccessKind::Load => "load",
                AccessKind::Store => "store",
                AccessKind::Atomic => "atomic",
            },
            sectors_per_request: site.sectors_per_request,
            used_byte_fraction: site.used_byte_fraction,
            bank_conflict_ways: site.bank_conflict_ways,
            active_lane_fraction: site.active_lane_fraction,
            request_count: site.request_count,
            width_words: site.width_words,
        }
    }
}

#[derive(Serialize)]
struct ThreadStepRecord {
    line: usize,
    name: String,
    value: Value,
}

impl Inspection {
    /// Returns the JSON document, with its keys sorted. If `includes_steps` is set, it also lists the values that the
    /// watched thread computed.
    pub fn build_json(&self, includes_steps: bool) -> Value {
        serde_json::json!(InspectionFile {
            format_version: FORMAT_VERSION,
            findings: self.findings.iter().map(Into::into).collect(),
            sites: self.sites.iter().map(Into::into).collect(),
            notes: &self.notes,
            coverage_notes: self.list_coverage_notes(includes_steps),
            is_complete: self.is_complete,
            event_count: self.event_count,
            steps: includes_steps.then(|| self.list_step_records()),
        })
    }

    /// Returns the JSON document without `steps`.
    pub fn to_json(&self) -> Value {
        self.build_json(false)
    }

    fn list_step_records(&self) -> Vec<ThreadStepRecord> {
        let values = self.playback.iter_computed_values(self.playback.start_cursor.thread);
        values
            .map(|(site, name, bits)| ThreadStepRecord {
                line: site.line,
                name,
                value: site.value_layout.to_json(bits),
            })
            .collect()
    }
}
