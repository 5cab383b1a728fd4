//! `depthloom devices`.

use super::console;
use anyhow::Result;
use depthloom_datasets::{realsense, scenes};
use depthloom_pipeline::Gpu;
use wgpu::DeviceType;

pub fn list() -> Result<()> {
    let adapters = Gpu::adapters();
    let gpus = match Gpu::choose_adapter(&adapters, None) {
        Ok(chosen) => adapters.iter().map(|adapter| describe(&adapter.get_info(), *adapter == chosen)).collect(),
        Err(error) => vec![error.to_string()],
    };
    let cameras = match realsense::cameras() {
        Ok(cameras) if cameras.is_empty() => vec!["no RealSense camera is plugged in".into()],
        Ok(cameras) => cameras
            .iter()
            .map(|camera| {
                let link = camera.usb.as_ref().map(|version| format!(", USB {version}"));
                format!("realsense:{}  {}{}", camera.serial, camera.name, link.unwrap_or_default())
            })
            .collect(),
        Err(error) => vec![error.to_string()],
    };
    let scenes = scenes::ALL.iter().map(|scene| format!("demo:{:14} {}", scene.name, scene.description)).collect();
    let lists: [(_, Vec<String>); 3] = [("GPUs", gpus), ("Cameras", cameras), ("Built-in scenes", scenes)];
    console::print(lists.map(|(heading, lines)| format!("{heading}\n  {}\n", lines.join("\n  "))).join("\n"))
}

fn describe(adapter: &wgpu::AdapterInfo, chosen: bool) -> String {
    let kind = match adapter.device_type {
        DeviceType::DiscreteGpu => "discrete",
        DeviceType::IntegratedGpu => "integrated",
        DeviceType::VirtualGpu => "virtual",
        DeviceType::Cpu => "software",
        DeviceType::Other => "of unknown kind",
    };
    let default = if chosen { " (the default)" } else { "" };
    format!("{}: {kind}, {}, {}{default}", adapter.name, adapter.backend, adapter.driver_info)
}
