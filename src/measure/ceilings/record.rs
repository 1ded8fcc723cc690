//! The serialized form of `Ceilings`, for `gpulab info --json` and the Device view's export.

use serde::Serialize;

use super::{Ceilings, PeakRates};
use crate::gpu::TransferRoute;

/// The JSON form of `Ceilings`. `tests/fixtures/info.json` verifies that the serialized keys do not change.
#[derive(Serialize)]
pub struct CeilingsRecord {
    #[serde(rename = "gpu")]
    gpu_peak_rates: PeakRatesRecord,
    #[serde(rename = "cpu")]
    cpu_peak_rates: PeakRatesRecord,
    gpu_launch_ms: f64,
    #[serde(rename = "gpu_least_ms")]
    gpu_min_kernel_ms: f64,
    cpu_launch_ms: f64,
    /// Pairs of a route id and its rate in bytes per second.
    #[serde(rename = "transfers")]
    transfer_rates: Vec<(&'static str, f64)>,
}

impl From<&Ceilings> for CeilingsRecord {
    fn from(ceilings: &Ceilings) -> Self {
        Self {
            gpu_peak_rates: ceilings.gpu_peak_rates.into(),
            cpu_peak_rates: ceilings.cpu_peak_rates.into(),
            gpu_launch_ms: ceilings.gpu_launch_ms,
            gpu_min_kernel_ms: ceilings.gpu_min_kernel_ms,
            cpu_launch_ms: ceilings.cpu_launch_ms,
            transfer_rates: ceilings.transfer_rates.iter().map(|&(route, rate)| (get_route_id(route), rate)).collect(),
        }
    }
}

fn get_route_id(route: TransferRoute) -> &'static str {
    match route {
        TransferRoute::WriteBuffer => "WriteBuffer",
        TransferRoute::StagingUpload => "StagingUp",
        TransferRoute::StagingDownload => "StagingDown",
        TransferRoute::MappedUpload => "SharedUp",
        TransferRoute::MappedDownload => "SharedDown",
    }
}

#[derive(Serialize)]
struct PeakRatesRecord {
    bytes_per_second: f64,
    flops: f64,
}

impl From<PeakRates> for PeakRatesRecord {
    fn from(PeakRates { bytes_per_second, flops }: PeakRates) -> Self {
        Self { bytes_per_second, flops }
    }
}
