export * from '../../../config/shipped-script.ts';
