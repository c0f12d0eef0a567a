export { type RegistryEntry, readRegistry } from '../../system/registry.ts';
