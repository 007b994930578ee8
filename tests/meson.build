# Test programs that build NIR by hand. nir/NAME_test.c becomes tests/NAME_test in the build folder,
# and nir/test_nir_programs.py runs every one.
foreach name : [
  'addresses',
  'arrays',
  'bridge',
  'known_bits',
  'memory',
  'verify_order',
]
  executable(
    name + '_test',
    'nir' / name + '_test.c',
    c_args : mesa.get_variable('pre_args'),
    include_directories : [inc_memlift, include_directories('../src'), mesa.get_variable('inc_amd_common')],
    link_with : mesa.get_variable('libamd_common'),
    dependencies : [
      mesa.get_variable('idep_nir'),
      mesa.get_variable('idep_amd_generated_headers'),
      dependency('glib-2.0'),
    ],
  )
endforeach

# Only compiled here, so that it keeps up with the command; tools/fuzz-command links and runs it.
static_library('cli_fuzz', 'cli/fuzz.c', dependencies : dep_cli)

# Applications of the drivers.
foreach path : ['drivers/dispatch_twice', 'drivers/threads', 'memory/with_layout']
  executable(fs.name(path), path + '.c', dependencies : dep_cli, link_language : 'cpp', export_dynamic : true)
endforeach

subdir('sim')
