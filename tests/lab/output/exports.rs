//! Tests exporting figures, tables, reports and comparisons to files.

use crate::support::*;
use gpulab::base::table::TextTable;
use gpulab::measure::{MachineInfo, ResultFile};
use gpulab::output::export::{self, Exportable};
use gpulab::output::figure::Figure;
use gpulab::output::report::{Report, ReportSection, TitlePage};
use gpulab::workloads::repro_commands::ReproCommands;

const MARKUP_PAYLOAD: &str = "<script>alert(\"a\" & 'b')</script>\u{1}";

fn measure_sample_results() -> ResultFile {
    let mut benchmarker = create_benchmarker();
    let mut results = ResultFile::new(MachineInfo::from_gpu(benchmarker.get_gpu()), "gpulab sweep add".to_owned());
    for size in ["1k", "8k", "64k"] {
        results.measurements.extend(
            ["per-element", "cpu-serial"]
                .map(|id| benchmarker.measure_settings(&create_settings("add", size).with_variant(id)).unwrap()),
        );
    }
    results
}

#[test]
fn png_export_has_300_dpi_white_background_and_machine_caption() {
    let (directory, results) = (TestDirectory::new(), measure_sample_results());
    let exportable = Exportable::from_figure(
        gpulab::output::figure::build_variants_figure(&results.measurements[..2], Default::default(), None, None),
        &results,
    )
    .unwrap();
    exportable.save_to_file(&directory.join_path("f.png")).unwrap();
    let reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(directory.join_path("f.png")).unwrap()))
        .read_info()
        .unwrap();
    assert_eq!((reader.info().width, reader.info().pixel_dims.unwrap().xppu), (1950, 11_811));
    assert_eq!(image::open(directory.join_path("f.png")).unwrap().into_rgba8()[(2, 2)].0, [255; 4]);
    let svg = export::render_svg(&exportable.figure).unwrap();
    assert!(svg.contains("gpulab sweep add") && svg.contains("software") == results.machine.adapter.is_software);
}

#[test]
fn exports_escape_markup_and_formulas() {
    let mut results = measure_sample_results();
    results.machine.cpu_description = MARKUP_PAYLOAD.to_owned();
    let figure = Figure {
        title: MARKUP_PAYLOAD.to_owned(),
        ..Exportable::from_result_files(&[(MARKUP_PAYLOAD.to_owned(), results)]).unwrap().figure
    };
    assert!(export::rasterize_figure(&figure).is_ok(), "the SVG is not well-formed");
    let mut repro_commands = ReproCommands::default();
    repro_commands.attach_kernel(MARKUP_PAYLOAD, MARKUP_PAYLOAD);
    let [heading, introduction, prediction, conclusion, note, title, author, date, machine] =
        [MARKUP_PAYLOAD; 9].map(str::to_owned);
    let figure = figure.with_caption(MARKUP_PAYLOAD, &repro_commands);
    let sections =
        vec![ReportSection { heading, introduction, prediction, figure, conclusion, note, ..ReportSection::default() }];
    let report = Report { title_page: TitlePage { title, author, date }, machine_description: machine, sections };
    assert!(report.render_pdf().unwrap().starts_with(b"%PDF"));
    let html = report.render_html().unwrap();
    assert!(!html.contains("<script") && !html.contains("\"a\"") && html.matches("&lt;script&gt;").count() >= 6);

    let table = TextTable::new(&["name"])
        .with_rows(["=SUM(A1)", "@x", "-1.5", "a,\"b\"", "a|<b>"].map(|cell| [cell.to_owned()]));
    assert_eq!(
        String::from_utf8(export::encode_csv(&table).unwrap()).unwrap(),
        "name\n'=SUM(A1)\n'@x\n-1.5\n\"a,\"\"b\"\"\"\na|<b>\n"
    );
    assert!(export::format_markdown(&table).contains(r"a\|\<b\>"));
}

#[test]
fn compare_reads_200_files_and_reports_corrupt_one() {
    let (directory, mut results) = (TestDirectory::new(), measure_sample_results());
    let mut file_names = String::new();
    for file_index in 0..200 {
        results.measurements.iter_mut().for_each(|measurement| measurement.timing.kernel_ms.median *= 1.01);
        directory.write_file(&format!("s{file_index}.json"), export::to_json_string(&results).unwrap());
        file_names += &format!("s{file_index}.json ");
    }
    directory.write_file("s7.json", &directory.read_text("s7.json")[..500]);
    // Encode as UTF-16 with CRLF line endings, as PowerShell's `>` does.
    let crlf_text = format!("\u{feff}{}", directory.read_text("s8.json").replace('\n', "\r\n"));
    directory.write_file("s8.json", crlf_text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());

    let command_output =
        directory.run_gpulab(&format!("compare {file_names} --out c.svg --out c.csv")).assert_exit_code(0);
    assert!(
        command_output.stderr.contains("s7.json") && command_output.stderr.matches("Skipped:").count() == 1,
        "{}",
        command_output.stderr
    );
    assert_eq!(directory.read_text("c.csv").lines().count(), 200);
    assert!(
        directory.read_text("c.svg").contains("199 result files")
            && directory.read_text("c.svg").matches("median, interquartile range").count() == 2
    );
    directory.run_gpulab("compare s7.json --out d.svg").assert_error("s7.json");
    directory.run_gpulab("compare s1.json s2.json --out s1.json").assert_error("choose another output path");
}
