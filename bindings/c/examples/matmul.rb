# frozen_string_literal: true

# Squares a matrix through the ffi gem. libndgpu must be where the loader looks: ruby matmul.rb

require "ffi"

# The few functions of ndgpu.h that this example needs.
module Ndgpu
  extend FFI::Library
  ffi_lib "ndgpu"

  FLOAT64 = 12

  attach_function :ndgpu_last_error, [], :string
  attach_function :ndgpu_release, [:pointer], :int32
  attach_function :ndgpu_default_device, [:pointer], :int32
  attach_function :ndgpu_array_from_host, %i[pointer pointer int32 pointer pointer size_t pointer], :int32
  attach_function :ndgpu_einsum, %i[string pointer size_t pointer], :int32
  attach_function :ndgpu_array_to_host, %i[pointer pointer int32 size_t], :int32

  def self.check(status)
    raise ndgpu_last_error unless status.zero?
  end

  # Calls a function that gives a handle, which the garbage collector then releases.
  def self.make(function, *arguments)
    out = FFI::MemoryPointer.new(:pointer)
    check(send(function, *arguments, out))
    FFI::AutoPointer.new(out.read_pointer, method(:ndgpu_release))
  end

  def self.list(type, items)
    FFI::MemoryPointer.new(type, items.size).tap do |list|
      items.each_with_index { |item, n| list.put(type, n * list.type_size, item) }
    end
  end
end

device = Ndgpu.make(:ndgpu_default_device)
data = Ndgpu.list(:double, [1, 2, 3, 4])
a = Ndgpu.make(:ndgpu_array_from_host, device, data, Ndgpu::FLOAT64, Ndgpu.list(:size_t, [2, 2]), nil, 2)
square = Ndgpu.make(:ndgpu_einsum, "ik,kj->ij", Ndgpu.list(:pointer, [a, a]), 2)
Ndgpu.check(Ndgpu.ndgpu_array_to_host(square, data, Ndgpu::FLOAT64, data.size))
p data.read_array_of_double(4).each_slice(2).to_a
