project(
  'voxgauss',
  'c',
  version: '0.1.0',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'b_ndebug=if-release'],
)

python = import('python').find_installation(pure: false)

subdir('csrc')

install_subdir(
  'src/voxgauss',
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
)
