//! The inspector's diagrams: the lanes that are active at a source line, and the memory that one warp request accesses.

use super::palette::ColorRole;
use super::{Figure, LineStyle, MarkShape, TextAnchor};
use crate::base::units;
use crate::inspect::{
    BANK_COUNT, CACHE_LINE_WORDS, MODEL_NOTE, SECTOR_WORDS, SiteStats, WARP_SIZE, WarpActivity,
    count_bank_conflict_ways, list_sectors,
};
use crate::launch::ExecutionModelTerms;

const DIAGRAM_WIDTH: f64 = 74.0;

fn create_site_diagram(site: &SiteStats, subtitle: &str, summary: String, height: f64) -> Figure {
    let title = format!("Line {}, {} of {}: {subtitle}", site.line, site.access_kind.get_label(), site.buffer_name);
    Figure { caption: MODEL_NOTE.to_owned(), ..Figure::new_diagram(title, summary, [DIAGRAM_WIDTH, height]) }
}

/// Draws the launch as one row for each warp, in two columns, and outlines `selected_warp`.
pub fn build_warps_diagram(site: &SiteStats, selected_warp: usize, terms: &ExecutionModelTerms) -> Figure {
    const MAX_ROW_COUNT: usize = 16;
    // The last warps contain the excess threads, so they are always visible.
    let count = site.warps.len();
    let start = selected_warp.saturating_sub(MAX_ROW_COUNT - 1).min(count.saturating_sub(2 * MAX_ROW_COUNT));
    let visible_warps: Vec<usize> =
        (start..count).filter(|index| *index < start + MAX_ROW_COUNT || index + MAX_ROW_COUNT >= count).collect();
    let row_count = visible_warps.len().div_ceil(2);
    let summary = format!(
        "On average {} of a warp's lanes are active at this line.",
        units::format_percent(site.active_lane_fraction)
    );
    let mut figure = create_site_diagram(site, "the threads", summary, row_count.max(4) as f64 * 1.15 + 2.6);

    let workgroup_label = units::capitalize_first_letter(terms.workgroup);
    for (position, index) in visible_warps.iter().enumerate() {
        let warp = &site.warps[*index];
        let (left, y) = (4.0 + (position / row_count) as f64 * 37.6, 2.4 + (position % row_count) as f64 * 1.15);
        if position % row_count == 0 {
            figure.add_text(
                ColorRole::Muted,
                [left - 4.0, -1.0],
                TextAnchor::Left,
                format!("Warps, numbered by {}", terms.workgroup),
            );
        }
        if position % row_count == 0 || (warp.index == 0 && (position % row_count).is_multiple_of(2)) {
            figure.add_text(ColorRole::Muted, [left - 0.8, -y - 0.5], TextAnchor::Right, warp.group_index.to_string());
        }
        for lane in 0..warp.lane_count {
            let (color_role, label) = match [warp.out_of_bounds_mask, warp.active_mask, warp.accessing_mask]
                .map(|lanes| lanes >> lane & 1 == 1)
            {
                [true, ..] => (ColorRole::Error, "Out of bounds"),
                [_, true, _] => (ColorRole::Gpu(0), "Active"),
                [_, _, true] => (ColorRole::Faint, "Idle at this line"),
                _ => (ColorRole::Cpu(0), "Excess: no memory access"),
            };
            let tooltip = format!("{workgroup_label} {}, warp {}, lane {lane}\n{label}", warp.group_index, warp.index);
            figure.add_unit_square(color_role, left + f64::from(lane), y).tooltip = Some(tooltip);
            figure.add_legend_entry(label, color_role, None, None);
        }
        if *index == selected_warp {
            draw_outline(&mut figure, ColorRole::Text, [left - 0.1, y - 0.08], [WARP_SIZE as f64 + 0.2, 1.16]);
        }
    }
    figure
}

fn draw_outline(figure: &mut Figure, color_role: ColorRole, [x, y]: [f64; 2], [width, height]: [f64; 2]) {
    let corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height], [x, y]];
    figure.add_mark(color_role, MarkShape::Line(corners.map(|[x, y]| [x, -y]).into(), LineStyle::Hairline));
}

/// Draws the request that is most representative of the statistics of `site`.
pub fn build_representative_request_diagram(site: &SiteStats, terms: &ExecutionModelTerms) -> Option<Figure> {
    let [warp, request_index] = site.find_representative_request();
    Some(build_request_diagram(site, site.warps.get(warp)?, request_index, terms))
}

/// Draws one request of `warp`. Memory is shown as 128-byte rows, each spanning the 32 banks, with the lane that
/// accesses each word.
pub fn build_request_diagram(
    site: &SiteStats,
    warp: &WarpActivity,
    request_index: usize,
    terms: &ExecutionModelTerms,
) -> Figure {
    const MAX_ROW_COUNT: usize = 16;
    let lanes = warp.requests.get(request_index).copied().unwrap_or([None; WARP_SIZE]);
    let (fetched_sectors, conflict_ways) =
        (list_sectors(&lanes, site.width_words), count_bank_conflict_ways(&lanes, site.width_words));
    let mut lines: Vec<u32> = fetched_sectors.iter().map(|sector| sector * SECTOR_WORDS / CACHE_LINE_WORDS).collect();
    lines.dedup();
    let find_accessing_lanes = |word: u32| {
        (0..WARP_SIZE).filter(move |lane| lanes[*lane].is_some_and(|first| word.wrapping_sub(first) < site.width_words))
    };
    let iter_line_words = |line: u32| (0..CACHE_LINE_WORDS).map(move |word| line * CACHE_LINE_WORDS + word);
    let used_word_count = lines
        .iter()
        .flat_map(|line| iter_line_words(*line))
        .filter(|word| find_accessing_lanes(*word).next().is_some())
        .count();

    let is_workgroup_memory = site.bank_conflict_ways.is_some();
    let active = units::format_quantity(lanes.iter().flatten().count() as u64, "lane");
    let summary = match conflict_ways {
        0 => "No lane of this warp reaches this line.".to_owned(),
        1 if is_workgroup_memory => format!("{active}, no bank conflict: the request is served at once."),
        _ if is_workgroup_memory => format!(
            "{active}, a {conflict_ways}-way bank conflict: one bank serves {conflict_ways} different words in turn."
        ),
        _ => {
            let efficiency =
                units::format_percent(used_word_count as f64 / (fetched_sectors.len() * SECTOR_WORDS as usize) as f64);
            let (fetched_sectors, lines) = (
                units::format_quantity(fetched_sectors.len() as u64, "sector"),
                units::format_quantity(lines.len() as u64, "line"),
            );
            format!(
                "{active} touch {fetched_sectors} of 32 bytes in {lines} of 128 bytes, and use {efficiency} of what moves."
            )
        }
    };
    // Up to `MAX_ROW_COUNT / 2` cache lines are drawn at double size, so that lane numbers fit.
    let (size, row_count) =
        if lines.len() <= MAX_ROW_COUNT / 2 { (2.0, MAX_ROW_COUNT / 2) } else { (1.0, lines.len().div_ceil(2)) };
    let height = 2.6 + 1.15 * size * lines.len().clamp(2, row_count) as f64;
    let mut figure = create_site_diagram(
        site,
        &format!("{} {}, warp {}, request {}", terms.workgroup, warp.group_index, warp.index, request_index + 1),
        summary,
        height,
    );
    let heading = if is_workgroup_memory {
        format!(
            "{}. Each column is one of the {BANK_COUNT} banks",
            units::capitalize_first_letter(terms.workgroup_memory)
        )
    } else {
        "The array. Each row is a 128-byte line, and each box a sector".to_owned()
    };
    figure.add_text(ColorRole::Muted, [0.0, -1.0], TextAnchor::Left, heading);

    for (position, line) in lines.iter().enumerate() {
        let (left, y) =
            (4.0 * size + (position / row_count) as f64 * 37.6, 2.4 + (position % row_count) as f64 * 1.15 * size);
        if size > 1.0 || (position % row_count).is_multiple_of(2) {
            figure.add_text(
                ColorRole::Muted,
                [left - 0.4, -y - size / 2.0],
                TextAnchor::Right,
                (line * CACHE_LINE_WORDS).cast_signed().to_string(),
            );
        }
        for (column, word) in (0..).map(f64::from).zip(iter_line_words(*line)) {
            let accessing_lanes: Vec<usize> = find_accessing_lanes(word).collect();
            let has_bank_conflict = lines
                .iter()
                .filter(|other| lanes.contains(&Some(*other * CACHE_LINE_WORDS + word % BANK_COUNT)))
                .count()
                > 1;
            let (color_role, label) = match accessing_lanes.first() {
                Some(lane) if warp.out_of_bounds_mask >> lane & 1 == 1 => (ColorRole::Error, "Out of bounds"),
                Some(_) if is_workgroup_memory && conflict_ways > 1 && has_bank_conflict => {
                    (ColorRole::Cpu(1), "Bank conflict")
                }
                Some(_) => (ColorRole::Gpu(0), "Accessed by the lane shown"),
                None if !is_workgroup_memory && fetched_sectors.contains(&(word / SECTOR_WORDS)) => {
                    (ColorRole::Cpu(0), "Transferred but unused")
                }
                None => (ColorRole::Faint, "Not accessed"),
            };
            let x = left + column * size;
            let tooltip = format!(
                "Word {}, bank {}\n{}",
                word.cast_signed(),
                word % BANK_COUNT,
                if accessing_lanes.is_empty() { label.to_owned() } else { format!("Lanes {accessing_lanes:?}") }
            );
            figure
                .add_mark(color_role, MarkShape::Rectangle([x + 0.07, -y - 0.07], [x + size - 0.07, -y - size + 0.07]))
                .tooltip = Some(tooltip);
            figure.add_legend_entry(label, color_role, None, None);
            if let Some(lane) = accessing_lanes.first().filter(|_| size > 1.0) {
                let text = if accessing_lanes.len() > 1 { "+".to_owned() } else { lane.to_string() };
                figure.add_text(ColorRole::Background, [x + size / 2.0, -y - size / 2.0], TextAnchor::Center, text);
            }
            if !is_workgroup_memory && word % SECTOR_WORDS == 0 && fetched_sectors.contains(&(word / SECTOR_WORDS)) {
                draw_outline(&mut figure, ColorRole::Text, [x, y], [size * f64::from(SECTOR_WORDS), size]);
            }
        }
    }
    figure
}
