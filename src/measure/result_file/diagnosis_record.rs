//! The serialized form of a `Diagnosis`.

use serde::{Deserialize, Serialize};

use crate::measure::validation::{Diagnosis, ElementSample};

/// The serialized `Diagnosis`, stored under the key `diagnosis`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiagnosisRecord {
    pattern: Option<String>,
    #[serde(rename = "cells")]
    samples: Vec<ElementSampleRecord>,
}

impl From<&Diagnosis> for DiagnosisRecord {
    fn from(model: &Diagnosis) -> Self {
        Self { pattern: model.pattern.clone(), samples: model.samples.iter().map(Into::into).collect() }
    }
}

impl From<DiagnosisRecord> for Diagnosis {
    fn from(record: DiagnosisRecord) -> Self {
        Self { pattern: record.pattern, samples: record.samples.into_iter().map(Into::into).collect() }
    }
}

/// A serialized `ElementSample`, stored in the array `diagnosis.cells`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ElementSampleRecord {
    index: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    row_and_column: Option<[usize; 2]>,
    inputs: Vec<(String, String)>,
    expected: String,
    #[serde(rename = "got")]
    actual: String,
    #[serde(rename = "wrong")]
    is_mismatch: bool,
}

impl From<&ElementSample> for ElementSampleRecord {
    fn from(model: &ElementSample) -> Self {
        Self {
            index: model.index,
            row_and_column: model.row_and_column,
            inputs: model.inputs.clone(),
            expected: model.expected.clone(),
            actual: model.actual.clone(),
            is_mismatch: model.is_mismatch,
        }
    }
}

impl From<ElementSampleRecord> for ElementSample {
    fn from(record: ElementSampleRecord) -> Self {
        Self {
            index: record.index,
            row_and_column: record.row_and_column,
            inputs: record.inputs,
            expected: record.expected,
            actual: record.actual,
            is_mismatch: record.is_mismatch,
        }
    }
}
