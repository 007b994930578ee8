cc = meson.get_compiler('c')
fs = import('fs')

mesa_dir = 'subprojects' / 'mesa-' + mesa_version

gallium_name = 'libgallium-@0@.so'.format(mesa_version)

# Mesa's libraries go here, where nothing but `memlift` looks for them.
private_dir = get_option('libdir') / 'memlift'

cli_config = configuration_data()
cli_config.set_quoted('MEMLIFT_VERSION', meson.project_version())
cli_config.set_quoted('MESA_VERSION', mesa_version)
cli_config.set_quoted('MESA_DIR', mesa_dir)
cli_config.set_quoted('GALLIUM_NAME', gallium_name)
cli_config.set_quoted(
  'PRIVATE_DIR',
  fs.relative_to(get_option('prefix') / private_dir, get_option('prefix') / get_option('bindir')),
)
configure_file(output : 'cli_config.h', configuration : cli_config)

foreach file : files('egl.json', 'radv.json') + mesa.get_variable('files_drirc')
  configure_file(input : file, output : '@PLAINNAME@', copy : true, install_dir : private_dir)
endforeach

shader_tools = get_option('shader-tools')
shader_tools_dirs = shader_tools == '' ? [] : [shader_tools / 'lib']
dep_shader_tools = [
  declare_dependency(compile_args : shader_tools == '' ? [] : ['-isystem', shader_tools / 'include']),
]
foreach name : ['glslang', 'glslang-default-resource-limits']
  dep_shader_tools += cc.find_library(name, dirs : shader_tools_dirs)
endforeach
if shader_tools == ''
  dep_shader_tools += dependency('SPIRV-Tools')
else
  dep_shader_tools += cc.find_library('SPIRV-Tools', dirs : shader_tools_dirs)
endif

cli_args = [mesa.get_variable('pre_args'), '-Wno-missing-braces']
cli_includes = [
  inc_memlift,
  include_directories('.', '../nir_passes'),
  mesa.get_variable('inc_include'),
  mesa.get_variable('inc_src'),
  mesa.get_variable('inc_amd'),
  mesa.get_variable('inc_amd_common'),
]
cli_deps = [
  dep_shader_tools,
  cc.find_library('csv', has_headers : 'csv.h'),
  cc.find_library('m'),
  dependency('dl'),
  dependency('egl'),
  dependency('glib-2.0', version : '>= 2.70'),
  dependency('jansson'),
  dependency('opengl'),
  dependency('threads'),
  dependency('vulkan'),
  dependency('zlib'),
  mesa.get_variable('idep_amd_generated_headers'),
  mesa.get_variable('idep_nir_headers'),
]

cli_files = files(
  'args.c',
  'child.c',
  'compare/compare.c',
  'compare/comparison.c',
  'compare/data_report.c',
  'compare/html_report.c',
  'compare/isa_diff.c',
  'compare/join.c',
  'compare/saved.c',
  'compare/text_report.c',
  'compile.c',
  'driver/annotate.c',
  'driver/device.c',
  'driver/gl_context.c',
  'driver/layout.c',
  'driver/limiter.c',
  'driver/pipeline.c',
  'driver/radeonsi.c',
  'driver/radv.c',
  'driver/remarks.c',
  'driver/stubs.c',
  'driver/worker.c',
  'error.c',
  'exec.c',
  'fork.c',
  'gpu.c',
  'gpu_tables.c',
  'jobs.c',
  'options.c',
  'output.c',
  'pool.c',
  'print.c',
  'process.c',
  'report/fossilize.c',
  'report/listing.c',
  'result.c',
  'run/devices.c',
  'run/drivers.c',
  'run/execute.c',
  'run/load.c',
  'run/pipeline.c',
  'run/probe.c',
  'run/resource.c',
  'run/results.c',
  'run/run.c',
  'run/runner.c',
  'run/script.c',
  'run/storage.c',
  'run/test_section.c',
  'run/values.c',
  'run/words.c',
  'shader/gl_source.c',
  'shader/glsl.c',
  'shader/includes.c',
  'shader/module.c',
  'shader/reflect.c',
  'shader/shader_test.c',
  'shader/sources.c',
  'shader/spirv.c',
  'shader/stage.c',
  'stats.c',
  'text.c',
)

# What the command shares with the passes and with Mesa.
cli_files += files('../nir_passes/occupancy.c')

cli_files += custom_target(
  input : ['run/feature_table.py', mesa.get_variable('vk_api_xml')],
  output : 'feature_table.h',
  command : [find_program('python3'), '@INPUT@'],
  capture : true,
)

cli_files += custom_target(
  input : ['driver/spirv_extensions.py', mesa.get_variable('vk_api_xml')],
  output : 'spirv_extensions.h',
  command : [mesa.get_variable('prog_python'), '@INPUT@'],
  capture : true,
)

foreach kind : ['css', 'js']
  cli_files += custom_target(
    input : 'compare/report.' + kind,
    output : 'report_@0@.h'.format(kind),
    command : [
      mesa.get_variable('prog_python'), mesa.get_variable('files_xxd'),
      '@INPUT@', '@OUTPUT@', '--name', 'report_' + kind,
    ],
  )
endforeach

libcli = static_library(
  'cli',
  cli_files,
  c_args : cli_args,
  include_directories : cli_includes,
  dependencies : cli_deps,
)

dep_cli = declare_dependency(
  link_with : libcli,
  compile_args : cli_args,
  include_directories : cli_includes,
  dependencies : [cli_deps, mesa.get_variable('idep_mesautil')],
)
