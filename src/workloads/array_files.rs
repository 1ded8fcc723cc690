//! Command-line options that supply the arrays of a user kernel from files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::SharedArray;
use crate::base::error::bail_invalid;
use crate::base::scalar_type::ScalarType;
use crate::base::sizes::SizeRange;
use crate::base::{Extent, Result, units};
use crate::io::files;
use crate::io::images::Image;
use crate::io::npy::{self, NpyArray};
use crate::launch::{ArrayParameter, KernelSignature};
use crate::plan::{ArrayOverrides, POISON};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Arrays, for custom")]
pub struct ArrayOptions {
    /// A .npy, .npz or image file for the array NAME, or for the next array that the kernel loads. May repeat
    #[arg(long = "input", value_name = "[NAME=]FILE")]
    #[arg(id = "input")]
    input_files: Vec<String>,
    /// A file with the expected contents of the output NAME, or of the next output. May repeat
    #[arg(long = "expect", value_name = "[NAME=]FILE")]
    #[arg(id = "expect")]
    expected_files: Vec<String>,
    /// Initialize the array NAME to zero. May repeat
    #[arg(long = "zero", value_name = "NAME")]
    #[arg(id = "zero")]
    zeroed_names: Vec<String>,
    /// Set the length of the array NAME to N elements. May repeat
    #[arg(long = "length", value_name = "NAME=N")]
    #[arg(id = "length")]
    length_assignments: Vec<String>,
}

/// One array decoded from a file.
enum FileContents {
    Numbers(NpyArray),
    Image(Image),
}

/// A kernel parameter, with the path and contents of the file assigned to it.
type AssignedFile<'a> = (&'a ArrayParameter, &'a Path, FileContents);

impl FileContents {
    /// Returns the width and height if the array has NumPy's image layout, with 3 or 4 channels on the last axis.
    fn get_image_size(&self) -> Option<Extent> {
        let Self::Numbers(numbers) = self else { return None };
        let [height @ (5..), width @ (5..), 3 | 4] = numbers.shape[..] else { return None };
        Some(Extent::new_2d(width as u32, height as u32))
    }
}

/// Splits `argument` of the form `NAME=FILE` or `FILE`. A file name may itself contain `=`.
fn split_named_path(argument: &str) -> (Option<&str>, &Path) {
    match argument.split_once('=') {
        Some((name, path)) if !Path::new(argument).exists() && !name.contains(['/', '\\', '.']) => {
            (Some(name), path.as_ref())
        }
        _ => (None, argument.as_ref()),
    }
}

impl ArrayOptions {
    /// Builds the options from `inputs` and `expected`, which map array names to file paths.
    pub fn from_named_files(inputs: &BTreeMap<String, String>, expected: &BTreeMap<String, String>) -> Self {
        let format_arguments =
            |files: &BTreeMap<_, _>| files.iter().map(|(name, path)| format!("{name}={path}")).collect();
        Self { input_files: format_arguments(inputs), expected_files: format_arguments(expected), ..Self::default() }
    }

    /// Returns the input paths and the expected-output paths, keyed by array name. Inverse of
    /// [`Self::from_named_files`].
    pub fn resolve_names(&self, signature: &KernelSignature) -> Result<[BTreeMap<String, PathBuf>; 2]> {
        if !self.zeroed_names.is_empty() || !self.length_assignments.is_empty() {
            bail_invalid!("the window takes --input and --expect, but neither --zero nor --length");
        }
        let to_map = |files: Vec<AssignedFile>| {
            files.into_iter().map(|(parameter, path, _)| (parameter.name.clone(), path.to_owned())).collect()
        };
        Ok([self.assign_inputs(signature, &ArrayOverrides::default())?, self.assign_expected_outputs(signature)?]
            .map(to_map))
    }

    fn assign_inputs<'a>(
        &'a self,
        signature: &'a KernelSignature,
        overrides: &ArrayOverrides,
    ) -> Result<Vec<AssignedFile<'a>>> {
        let iter_parameters = || signature.parameters.iter();
        // An array that is declared but unused can still be assigned a file.
        let unused_parameters = iter_parameters().filter(|parameter| !parameter.is_loaded && !parameter.is_stored);
        let inputs: Vec<_> =
            iter_parameters().filter(|parameter| parameter.is_input(overrides)).chain(unused_parameters).collect();
        assign_files(&self.input_files, signature, &inputs, "loads")
    }

    fn assign_expected_outputs<'a>(&'a self, signature: &'a KernelSignature) -> Result<Vec<AssignedFile<'a>>> {
        let outputs: Vec<_> = signature.parameters.iter().filter(|parameter| parameter.is_stored).collect();
        assign_files(&self.expected_files, signature, &outputs, "stores to")
    }

    /// Returns the options as command-line arguments. Directories are omitted from paths for privacy.
    fn to_command_args(&self) -> Vec<String> {
        let mut args = Vec::new();
        for (option, arguments) in [("--input", &self.input_files), ("--expect", &self.expected_files)] {
            for (name, path) in arguments.iter().map(|argument| split_named_path(argument)) {
                let name = name.map(|name| format!("{name}=")).unwrap_or_default();
                args.extend([option.to_owned(), format!("{name}{}", files::get_file_name(path))]);
            }
        }
        for (option, values) in [("--zero", &self.zeroed_names), ("--length", &self.length_assignments)] {
            args.extend(values.iter().flat_map(|value| [option.to_owned(), value.clone()]));
        }
        args
    }

    /// Returns the paths passed to `--input` and `--expect`.
    pub fn list_input_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.input_files.iter().chain(&self.expected_files).map(|argument| split_named_path(argument).1.to_owned())
    }

    /// Assigns the files to the arrays in `signature`. Also returns the problem size that the files imply, if any.
    pub fn bind_arrays(&self, signature: &KernelSignature) -> Result<(ArrayOverrides, Option<Extent>)> {
        let mut overrides = ArrayOverrides { cli_args: self.to_command_args(), ..ArrayOverrides::default() };
        for name in &self.zeroed_names {
            overrides.zeroed_names.insert(signature.find_parameter(name)?.name.clone());
        }
        let iter_parameters = || signature.parameters.iter();
        let mut image_sizes = BTreeMap::new();
        for (parameter, _, contents) in self.assign_inputs(signature, &overrides)? {
            image_sizes
                .extend(contents.get_image_size().filter(|_| signature.is_2d).map(|size| (&parameter.name, size)));
            let (words, length) = convert_contents(contents, parameter)?;
            overrides.lengths.insert(parameter.name.clone(), length);
            overrides.inputs.insert(parameter.name.clone(), words);
        }
        for (parameter, _, contents) in self.assign_expected_outputs(signature)? {
            if matches!(contents, FileContents::Image(_)) {
                overrides.image_names.insert(parameter.name.clone());
            }
            let (words, length) = convert_contents(contents, parameter)?;
            overrides.lengths.entry(parameter.name.clone()).or_insert(length);
            overrides.expected_outputs.insert(parameter.name.clone(), words);
        }
        let get_file_size = |files: &BTreeMap<String, SharedArray>| {
            // A single-element array, such as a scale factor, does not determine the problem size.
            let iter_file_parameters = || iter_parameters().filter(|parameter| files.contains_key(&parameter.name));
            iter_file_parameters()
                .find(|parameter| parameter.element.fixed_length != Some(1))
                .map(|parameter| *image_sizes.get(&parameter.name).unwrap_or(&overrides.lengths[&parameter.name]))
        };
        let declared_counts = iter_parameters()
            .filter(|parameter| parameter.is_loaded || parameter.is_stored)
            .map_while(|parameter| parameter.element.fixed_length);
        let size = get_file_size(&overrides.inputs)
            .or(get_file_size(&overrides.expected_outputs))
            .or(declared_counts.filter(|count| *count > 1).map(Extent::new_1d).next());

        for assignment in &self.length_assignments {
            let Some((name, length)) = assignment.split_once('=') else {
                bail_invalid!("--length takes NAME=N, not `{assignment}`")
            };
            let length: Extent = length.parse()?;
            match overrides.lengths.insert(signature.find_parameter(name)?.name.clone(), length) {
                Some(file_length) if file_length.get_area() != length.get_area() => {
                    bail_invalid!("the file for `{name}` has {} elements, not {length}", file_length.get_area())
                }
                _ if length.get_area() > SizeRange::VECTOR.max_area => {
                    bail_invalid!("--length {assignment} exceeds the limit of 2³⁰ elements")
                }
                _ => {}
            }
        }
        Ok((overrides, size))
    }
}

/// Assigns each named array in `arguments` to the parameter of that name, and the unnamed arrays to `candidates` in
/// order.
fn assign_files<'a>(
    arguments: &'a [String],
    signature: &'a KernelSignature,
    candidates: &[&'a ArrayParameter],
    access_verb: &str,
) -> Result<Vec<AssignedFile<'a>>> {
    let (mut assigned_files, mut unnamed_files): (Vec<AssignedFile>, _) = (Vec::new(), Vec::new());
    for (name, path) in arguments.iter().map(|argument| split_named_path(argument)) {
        let mut arrays = read_arrays(path)?;
        let members: Vec<_> = arrays.iter().filter_map(|(member, _)| member.clone()).collect();
        let is_candidate = |member: &String| candidates.iter().any(|parameter| parameter.name == *member);
        if arrays.len() > 1 {
            arrays.retain(|(member, _)| {
                member.as_ref().is_some_and(|member| name.map_or(is_candidate(member), |name| name == member))
            });
        }
        if arrays.is_empty() {
            let candidate_names: Vec<_> = candidates.iter().map(|parameter| parameter.name.as_str()).collect();
            let cause = format!(
                "it holds {}: name its arrays as the kernel does ({})",
                members.join(", "),
                candidate_names.join(", ")
            );
            return Err(files::make_file_error("use", path, cause));
        }
        for (member, contents) in arrays {
            let member_name = member.filter(is_candidate);
            match name.or(member_name.as_deref()) {
                Some(name) if assigned_files.iter().any(|(other, ..)| other.name == name) => {
                    bail_invalid!("`{name}` is given two files")
                }
                Some(name) => assigned_files.push((signature.find_parameter(name)?, path, contents)),
                None => unnamed_files.push((path, contents)),
            }
        }
    }
    for (path, contents) in unnamed_files {
        let Some(unassigned) =
            candidates.iter().find(|parameter| assigned_files.iter().all(|(other, ..)| other.name != parameter.name))
        else {
            let cause = match candidates.len() as u64 {
                0 => {
                    format!("no kernel or copy {access_verb} any of the launch's arrays ({})", signature.format_names())
                }
                count => format!(
                    "the kernel {access_verb} {}, and each has its file",
                    units::format_quantity(count, "array")
                ),
            };
            return Err(files::make_file_error("use", path, cause));
        };
        assigned_files.push((unassigned, path, contents));
    }
    Ok(assigned_files)
}

/// Reads the arrays in the file at `path`, each with its member name if it has one.
fn read_arrays(path: &Path) -> Result<Vec<(Option<String>, FileContents)>> {
    if image::ImageFormat::from_path(path).is_ok() {
        return Ok(vec![(None, FileContents::Image(Image::from_path(path)?))]);
    }
    let arrays = npy::read_arrays(path, SizeRange::VECTOR.max_area)?;
    Ok(arrays.into_iter().map(|numbers| (numbers.name.clone(), FileContents::Numbers(numbers))).collect())
}

/// Converts `contents` to the parameter's element type. Returns the words and the length in elements.
fn convert_contents(
    contents: FileContents,
    ArrayParameter { name, element, .. }: &ArrayParameter,
) -> Result<(SharedArray, Extent)> {
    let numbers = match contents {
        FileContents::Image(image)
            if element.size_bytes == 4
                && matches!(element.word_types[..], [Some(ScalarType::U32 | ScalarType::U8)]) =>
        {
            return Ok((image.pixels, image.size));
        }
        FileContents::Image(_) => {
            bail_invalid!("an image provides one u32 for each pixel, and `{name}` holds {}", element.type_name)
        }
        FileContents::Numbers(numbers) => numbers,
    };
    let words = numbers.to_words(&element.word_types, POISON)?;
    let value_count: u64 = numbers.shape.iter().product();
    let max_scalar_bytes =
        element.word_types.iter().flatten().map(|kind| kind.get_size_bytes() as u32).max().unwrap_or(4);
    let values_per_element = element.size_bytes / max_scalar_bytes;
    let element_count = (value_count / u64::from(values_per_element)) as u32;
    if element_count == 0 {
        bail_invalid!(
            "the file for `{name}` has {value_count} values, and one {} takes {values_per_element}",
            element.type_name
        );
    }
    // Trailing axes can be the components of one element, so they are dropped from the shape.
    let mut outer_shape = &numbers.shape[..];
    while outer_shape.iter().product::<u64>() > element_count.into() {
        outer_shape = &outer_shape[..outer_shape.len() - 1];
    }
    let length = match outer_shape {
        [_, .., columns] if outer_shape.iter().product::<u64>() == u64::from(element_count) => {
            Extent::new_2d(*columns as u32, element_count / *columns as u32)
        }
        _ => Extent::new_1d(element_count),
    };
    Ok((words.into(), length))
}
