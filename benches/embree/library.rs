//! The few calls of Embree 4 that the comparison needs, loaded at run time.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};

use kadray::Ray;
use kadray::glam::{Affine3A, Vec3};
use libloading::Library;

pub type Handle = *mut c_void;

const TRIANGLES: u32 = 0;
const INSTANCE: u32 = 121;
const ROBUST: u32 = 1 << 2;
const COHERENT: u32 = 1 << 16;
const UINT3: u32 = 0x5003;
const FLOAT3: u32 = 0x9003;
const FLOAT3X4_BY_COLUMNS: u32 = 0x9234;
/// Where `tfar` is among the words of a ray, and `geomID` among those of a ray with its hit.
const FAR: usize = 8;
const GEOMETRY: usize = 18;

/// An `RTCRayHit` of `N` lanes, with room to spare for any depth of instances.
#[repr(C, align(32))]
struct RayHit<const N: usize>([[f32; N]; 32]);

#[repr(C)]
struct Arguments {
    flags: u32,
    features: u32,
    unused: [usize; 4],
}

pub struct Embree {
    library: Library,
    device: Handle,
}

/// Calls a function by its name and the types of its arguments.
macro_rules! call {
    ($self:ident.$name:ident($($argument:expr),*) $(-> $result:ty)?) => {
        // SAFETY: each use gives the arguments and the result that rtcore.h declares, and handles that Embree made.
        unsafe { $self.function::<unsafe extern "C" fn($(call!(@infer $argument)),*) $(-> $result)?>(stringify!($name))($($argument),*) }
    };
    (@infer $argument:expr) => { _ };
}

impl Embree {
    pub fn open(path: &str, options: &CStr) -> Self {
        // SAFETY: the user names Embree's library, whose initialisers are sound.
        let library = unsafe { Library::new(path) }.expect("the first argument is the path of libembree4");
        let embree = Self { library, device: std::ptr::null_mut() };
        let options: *const c_char = options.as_ptr();
        Self { device: call!(embree.rtcNewDevice(options) -> Handle), ..embree }
    }

    /// # Safety
    /// `F` must be the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller vouches for the type.
        *unsafe { self.library.get::<F>(name) }.expect("it is Embree 4")
    }

    /// In the watertight mode.
    pub fn new_scene(&self) -> Handle {
        let scene = call!(self.rtcNewScene(self.device) -> Handle);
        call!(self.rtcSetSceneFlags(scene, ROBUST));
        scene
    }

    pub fn add_mesh(&self, scene: Handle, positions: &[Vec3], triangles: &[[u32; 3]]) {
        let geometry = call!(self.rtcNewGeometry(self.device, TRIANGLES) -> Handle);
        let buffers: [(u32, u32, &[[u32; 3]]); 2] =
            [(0, UINT3, triangles), (1, FLOAT3, bytemuck::cast_slice(positions))];
        for (kind, format, rows) in buffers {
            let buffer =
                call!(self.rtcSetNewGeometryBuffer(geometry, kind, 0u32, format, 12usize, rows.len()) -> *mut [u32; 3]);
            // SAFETY: the buffer has just been made for so many rows.
            unsafe { buffer.copy_from_nonoverlapping(rows.as_ptr(), rows.len()) };
        }
        self.attach(scene, geometry);
    }

    pub fn add_instance(&self, scene: Handle, prototype: Handle, transform: Affine3A) {
        let (geometry, columns) =
            (call!(self.rtcNewGeometry(self.device, INSTANCE) -> Handle), transform.to_cols_array());
        call!(self.rtcSetGeometryInstancedScene(geometry, prototype));
        call!(self.rtcSetGeometryTransform(geometry, 0u32, FLOAT3X4_BY_COLUMNS, columns.as_ptr()));
        self.attach(scene, geometry);
    }

    fn attach(&self, scene: Handle, geometry: Handle) {
        call!(self.rtcCommitGeometry(geometry));
        call!(self.rtcAttachGeometry(scene, geometry) -> u32);
        call!(self.rtcReleaseGeometry(geometry));
    }

    pub fn build(&self, scene: Handle) {
        call!(self.rtcCommitScene(scene));
    }

    /// Counts the rays that hit, one at a time. `function` is `rtcIntersect1` or `rtcOccluded1`.
    pub fn trace(&self, function: &str, scene: Handle, rays: &[Ray]) -> usize {
        // SAFETY: both functions have this type, and take a null pointer for their default arguments.
        let trace =
            unsafe { self.function::<unsafe extern "C" fn(Handle, *mut RayHit<1>, *const Arguments)>(function) };
        let mut record = RayHit([[0.0]; 32]);
        let hits = |ray: &&Ray| {
            record.set(0, ray);
            // SAFETY: the record is a valid ray, with room for its hit.
            unsafe { trace(scene, &mut record, std::ptr::null()) };
            record.0[FAR][0] != ray.t_max
        };
        rays.iter().filter(hits).count()
    }

    /// The same in coherent packets of eight.
    pub fn trace_packets(&self, scene: Handle, rays: &[Ray]) -> usize {
        type Intersect = unsafe extern "C" fn(*const RayHit<8>, Handle, *mut RayHit<8>, *const Arguments);
        // SAFETY: that is its type; the first argument is eight aligned words that say which lanes count.
        let trace = unsafe { self.function::<Intersect>("rtcIntersect8") };
        let (mut record, all) = (RayHit([[0.0; 8]; 32]), RayHit([[f32::from_bits(u32::MAX); 8]; 32]));
        let arguments = Arguments { flags: COHERENT, features: u32::MAX, unused: [0; 4] };
        let hits = |rays: &[Ray; 8]| {
            rays.iter().enumerate().for_each(|(lane, ray)| record.set(lane, ray));
            // SAFETY: the record is eight valid rays, with room for their hits.
            unsafe { trace(&all, scene, &mut record, &arguments) };
            record.0[GEOMETRY].iter().filter(|geometry| geometry.to_bits() != u32::MAX).count()
        };
        rays.as_chunks().0.iter().map(hits).sum()
    }
}

impl<const N: usize> RayHit<N> {
    #[inline(always)]
    fn set(&mut self, lane: usize, Ray { origin, direction, t_max, .. }: &Ray) {
        let ones = f32::from_bits(u32::MAX);
        let words =
            [origin.x, origin.y, origin.z, 0.0, direction.x, direction.y, direction.z, 0.0, *t_max, ones, 0.0, 0.0];
        self.0.iter_mut().zip(words).for_each(|(row, word)| row[lane] = word);
        self.0[GEOMETRY][lane] = ones;
    }
}
