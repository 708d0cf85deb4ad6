//! Joins the tutorial's blocks of Rust into the program that a reader would have, for the tests to include.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const PAGE: &str = "../docs/tutorial.md";
    println!("cargo::rerun-if-changed={PAGE}");
    let page = std::fs::read_to_string(PAGE)?;
    let program: String = page.split("```").filter_map(|block| block.strip_prefix("rust")).collect();
    Ok(std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join("tutorial.rs"), program)?)
}
