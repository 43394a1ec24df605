use ndgpu::Backend;
use serde_json::Value;

use crate::{Folder, run};

#[test]
fn the_list_is_the_librarys() {
    let (folder, expected) = (Folder::new(), ndgpu::devices(Backend::Auto));
    let text = folder.prints(&["devices", "--backend", "auto"]);
    let json: Value = serde_json::from_str(&folder.prints(&["--backend", "AUTO", "devices", "--json"])).unwrap();
    assert_eq!(json["devices"].as_array().unwrap().len(), expected.len());
    for (index, info) in expected.iter().enumerate() {
        assert!(text.contains(&format!("{index}: {info}")), "{text}");
        assert_eq!(json["devices"][index]["name"], info.name);
        assert_eq!(json["devices"][index]["backend"], info.backend.name());
    }
    assert!(json["devices"][0]["limits"]["max_buffer_size"].as_u64().unwrap() >= 1 << 27);
}

#[test]
fn an_unknown_backend_lists_the_valid_ones() {
    Folder::new().refuses(&["devices", "--backend", "cuda"], &["cuda", "vulkan", "use auto"]);
}

#[test]
fn an_option_wins_over_a_variable() {
    let folder = Folder::new();
    let with_variable = |arguments| run(folder.command(arguments).env("NDGPU_BACKEND", "nonsense"));
    assert!(with_variable(&["devices"]).messages[0].contains("NDGPU_BACKEND"));
    assert_eq!(with_variable(&["devices", "--backend", "auto"]).status, Some(0));
}

#[test]
fn every_device_can_be_chosen() {
    let folder = Folder::new().with("x.npy", &[1.0f32, 2.0], &[2]);
    for (index, info) in ndgpu::devices(Backend::Auto).iter().enumerate() {
        let index = index.to_string();
        let text = folder.prints(&["einsum", "i->", "x.npy", "--explain", "--backend", "auto", "--device", &index]);
        assert!(text.contains(&info.to_string()) && text.ends_with("\n3.0\n"), "{text}");
    }
}

#[test]
fn a_missing_device_warns_and_nobody_is_asked_without_a_terminal() {
    let folder = Folder::new().with("x.npy", &[1.0f32, 2.0], &[2]);
    let outcome = run(&mut folder.command(&["einsum", "i->", "x.npy", "--device", "99", "--interactive"]));
    assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.messages.len()), (Some(0), "3.0\n", 1));
    assert!(outcome.messages[0].starts_with("ndgpu: warning: there is no device"), "{:?}", outcome.messages);
}
