project(
  'voxgauss',
  'c',
  version: '0.1.0',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'b_ndebug=if-release', 'strip=true'],
)

python = import('python').find_installation(pure: false)

subdir('csrc')

# A checkout that has been run holds bytecode, and meson can exclude folders only by name.
list_caches = '''
import os, sys
for folder, _, _ in os.walk(sys.argv[1]):
    print(os.path.relpath(folder + "/__pycache__", sys.argv[1]))
'''
caches = run_command(python, '-c', list_caches, meson.current_source_dir() / 'src/voxgauss', check: true)

install_subdir(
  'src/voxgauss',
  exclude_directories: caches.stdout().splitlines(),
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
)
