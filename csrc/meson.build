# Each kernel module is translated to C once, then compiled for each precision and instruction set.

modules = {
  'spectral': ['single'],
  'predictive': ['double'],
  'voice': ['single'],
  'mixtures': ['single', 'double'],
  'quantized': ['single'],
  'supervectors': ['single'],
}

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': [
      '-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw', '-mavx512vnni',
      '-mfma', '-mprefer-vector-width=512',
    ],
  }
endif

# Never -ffast-math or -march=native. A strict -std would turn FMA off without -ffp-contract.
c_flags = ['-ffp-contract=fast', '-fno-math-errno', '-Wno-unused-function']
compiler = meson.get_compiler('c')
# These two passes of GCC undo the kernels' register blocking.
c_flags += compiler.get_supported_arguments('-fno-predictive-commoning', '-fno-loop-unroll-and-jam')
libm = compiler.find_library('m', required: false)

# meson-python copies modules from the build folder, so meson's own stripping never happens.
if get_option('strip') and not get_option('debug') and host_machine.system() == 'linux'
  add_project_link_arguments('-s', language: 'c')
endif

cython = [find_program('cython'), '-3']
translate = cython + [
  '--shared', 'voxgauss._native.cyutility',
  '--directive', 'wraparound=False,cdivision=True,initializedcheck=False,auto_pickle=False,binding=False',
  '--directive', get_option('bounds_checks') ? 'boundscheck=True' : 'boundscheck=False',
  '--include-dir', meson.current_source_dir(),
  '--depfile', '@INPUT@', '--output-file', '@OUTPUT@',
]

sources = {
  # Cython's memoryview support, built once rather than into every module.
  'cyutility': custom_target(
    output: 'cyutility.c',
    command: cython + ['--generate-shared', '@OUTPUT@'],
  ),
}
portable = ['cpu']
foreach name : portable + modules.keys()
  sources += {
    name: custom_target(
      input: name + '.pyx',
      output: name + '.c',
      depfile: name + '.c.dep',
      command: translate + ['--module-name', 'voxgauss._native.' + name],
    ),
  }
endforeach

foreach name : ['cyutility'] + portable
  python.extension_module(name, sources[name], install: true, subdir: 'voxgauss/_native')
endforeach

foreach name, precisions : modules
  foreach precision : precisions
    foreach isa, isa_flags : instruction_sets
      built = '_'.join(name, precision, isa)
      python.extension_module(
        built,
        sources[name],
        c_args: c_flags + isa_flags + [
          '-DPRECISION_' + precision.to_upper(),
          '-DPyInit_@0@=PyInit_@1@'.format(name, built),
        ],
        dependencies: libm,
        install: true,
        subdir: 'voxgauss/_native',
      )
    endforeach
  endforeach
endforeach

# Public, and declared by src/voxgauss/capi.pxd, which is installed with the Python files.
python.extension_module(
  'capi',
  custom_target(
    input: 'capi.pyx',
    output: 'capi.c',
    depfile: 'capi.c.dep',
    command: translate + [
      '--module-name', 'voxgauss.capi', '--include-dir', meson.project_source_root() / 'src',
    ],
  ),
  dependencies: libm,
  install: true,
  subdir: 'voxgauss',
)
