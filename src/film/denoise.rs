//! Intel Open Image Denoise 2, loaded when it is first wanted.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use glam::Vec3;
use libloading::Library;

use crate::error::ensure;
use crate::{Aovs, Error, Image, Result};

const LIBRARY: &str = cfg_select! {
    target_os = "windows" => "OpenImageDenoise.dll",
    target_os = "macos" => "libOpenImageDenoise.2.dylib",
    _ => "libOpenImageDenoise.so.2",
};
const DEVICE_CPU: c_int = 1;
const FORMAT_FLOAT3: c_int = 3;
/// Larger images are denoised in overlapping tiles.
const SCRATCH_MEGABYTES: c_int = 512;

type Handle = *mut c_void;
type SetImage = unsafe extern "C" fn(Handle, *const c_char, *mut c_void, c_int, usize, usize, usize, usize, usize);
type SetFlag = unsafe extern "C" fn(Handle, *const c_char, bool);
type SetNumber = unsafe extern "C" fn(Handle, *const c_char, c_int);
type Act = unsafe extern "C" fn(Handle);

/// It lives as long as the process, since setting up the network takes longer than denoising a small image.
static DENOISER: Mutex<Option<Denoiser>> = Mutex::new(None);
/// The process that has locked it, or 0. In the child of a fork, nobody would ever unlock it.
static HOLDER: AtomicU32 = AtomicU32::new(0);

struct Denoiser {
    library: Library,
    device: Handle,
    filter: Handle,
    /// The device has threads, which the child of a fork lacks.
    process: u32,
}

// SAFETY: the library's objects may be used from any thread, one at a time, which the mutex sees to.
unsafe impl Send for Denoiser {}

/// Fails, with a message on how to install it, if the library cannot be used.
pub fn ensure_available() -> Result<()> {
    with_denoiser(|_| Ok(()))
}

/// `guides` has an albedo and a normal for each pixel.
pub fn apply(image: &mut Image, guides: &[[Vec3; 2]]) -> Result<()> {
    with_denoiser(|denoiser| denoiser.run(image, guides))?;
    // Nothing may bleed into the transparent background.
    let alpha = image.floats(Aovs::ALPHA).unwrap_or_default().to_vec();
    let background = image.pixels_mut().iter_mut().zip(alpha).filter(|(_, alpha)| *alpha == 0.0);
    background.for_each(|(pixel, _)| *pixel = Vec3::ZERO);
    Ok(())
}

fn with_denoiser(work: impl FnOnce(&Denoiser) -> Result<()>) -> Result<()> {
    let process = std::process::id();
    ensure!([0, process].contains(&HOLDER.load(SeqCst)), "a process that was forked during denoising cannot denoise");
    let mut stored = DENOISER.lock().unwrap_or_else(PoisonError::into_inner);
    HOLDER.store(process, SeqCst);
    std::mem::forget(stored.take_if(|denoiser| denoiser.process != process));
    let done = stored.take().map_or_else(Denoiser::new, Ok).and_then(|denoiser| work(stored.insert(denoiser)));
    HOLDER.store(0, SeqCst);
    done
}

fn open_library() -> Result<Library> {
    let named = std::env::var_os("KADRAY_OIDN").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = if cfg!(windows) { "Library/bin" } else { "lib" };
    let of_conda = std::env::var_os("CONDA_PREFIX").map(|prefix| Path::new(&prefix).join(folder).join(LIBRARY));
    let path = named.or(of_conda.filter(|path| path.exists())).unwrap_or(LIBRARY.into());
    // SAFETY: loading runs the library's initialisers, and the user has installed it for this purpose.
    unsafe { Library::new(path.as_os_str()) }.map_err(|error| {
        let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        Error::Invalid(format!(
            "denoising needs Intel Open Image Denoise 2, which could not be loaded ({cause}). Install it, for instance \
             with `conda install -c conda-forge openimagedenoise`, or set KADRAY_OIDN to the path of {LIBRARY}"
        ))
    })
}

impl Denoiser {
    fn new() -> Result<Self> {
        let (none, process) = (std::ptr::null_mut(), std::process::id());
        let mut new = Self { library: open_library()?, device: none, filter: none, process };
        // SAFETY: each type is that of the function in oidn.h, names end in a zero, and handles are checked before use.
        unsafe {
            new.device = new.function::<unsafe extern "C" fn(c_int) -> Handle>("oidnNewDevice")?(DEVICE_CPU);
            // Its CPU module does not load beside an older C++ library, such as NumPy may have brought in.
            let advice = |error| Error::Invalid(format!("{error}; try LD_LIBRARY_PATH with the folder of {LIBRARY}"));
            new.check(new.device).map_err(advice)?;
            let threads = rayon::current_num_threads() as c_int;
            new.function::<SetNumber>("oidnSetDeviceInt")?(new.device, c"numThreads".as_ptr(), threads);
            new.function::<SetFlag>("oidnSetDeviceBool")?(new.device, c"setAffinity".as_ptr(), false);
            new.function::<Act>("oidnCommitDevice")?(new.device);
            let new_filter = new.function::<unsafe extern "C" fn(Handle, *const c_char) -> Handle>("oidnNewFilter")?;
            new.filter = new_filter(new.device, c"RT".as_ptr());
            new.check(new.filter)?;
            new.function::<SetFlag>("oidnSetFilterBool")?(new.filter, c"hdr".as_ptr(), true);
            new.function::<SetNumber>("oidnSetFilterInt")?(new.filter, c"maxMemoryMB".as_ptr(), SCRATCH_MEGABYTES);
        }
        Ok(new)
    }

    fn run(&self, image: &mut Image, guides: &[[Vec3; 2]]) -> Result<()> {
        assert_eq!(guides.len(), image.pixels().len());
        let (width, height) = (image.width() as usize, image.height() as usize);
        let (colors, guides) = (image.pixels_mut().as_mut_ptr().cast(), guides.as_ptr().cast_mut().cast());
        let images = [
            (c"color", colors, 0, 12),
            (c"output", colors, 0, 12),
            (c"albedo", guides, 0, 24),
            (c"normal", guides, 12, 24),
        ];
        // SAFETY: the types are those of oidn.h. Each image lies within its slice, only the output is written, which may
        // be the input, and the filter reads them only while it executes. The next run replaces all four.
        unsafe {
            let set_image = self.function::<SetImage>("oidnSetSharedFilterImage")?;
            for (name, data, offset, stride) in images {
                set_image(
                    self.filter,
                    name.as_ptr(),
                    data,
                    FORMAT_FLOAT3,
                    width,
                    height,
                    offset,
                    stride,
                    stride * width,
                );
            }
            self.function::<Act>("oidnCommitFilter")?(self.filter);
            self.check(self.filter)?;
            self.function::<Act>("oidnExecuteFilter")?(self.filter);
        }
        self.check(self.filter)
    }

    /// # Safety
    /// `F` must be the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library outlives every call.
        let symbol = unsafe { self.library.get::<F>(name) };
        symbol.map(|symbol| *symbol).map_err(|_| Error::Invalid(format!("{LIBRARY} lacks {name}: install version 2")))
    }

    /// Fails if the last calls did, or gave no object.
    fn check(&self, made: Handle) -> Result<()> {
        let mut message = std::ptr::null();
        // SAFETY: the type is that of oidn.h, which allows a null device. A message lasts until the next call.
        let message = unsafe {
            let ask =
                self.function::<unsafe extern "C" fn(Handle, *mut *const c_char) -> c_int>("oidnGetDeviceError")?;
            if ask(self.device, &mut message) == 0 && !made.is_null() {
                return Ok(());
            }
            if message.is_null() { "no reason given".into() } else { CStr::from_ptr(message).to_string_lossy() }
        };
        Err(Error::Invalid(format!("Open Image Denoise failed: {message}")))
    }
}
